//! One test for each file in `tables/`. [`crate::case`] has the notation.

use crate::{case, differential};

macro_rules! tables {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let file = concat!("tables/", stringify!($name), ".txt");
            let text = std::fs::read_to_string(format!("{}/tests/cmake/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            differential::assert_agreement(&case::table(file, &text));
        }
    )*};
}

tables!(syntax variables conditions control calls lists strings regexes math paths files directories properties
    policies targets links usage custom genex genex_targets modules);
