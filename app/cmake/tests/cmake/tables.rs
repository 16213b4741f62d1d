//! One test for each file in `tables/`. [`crate::case`] has the notation.

use crate::{case, differential};

pub fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/cmake/tables/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

macro_rules! tables {
    ($($name:ident)*) => {
        pub const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                let file = concat!("tables/", stringify!($name), ".txt");
                differential::assert_agreement(&case::table(file, &read(stringify!($name))));
            }
        )*
    };
}

tables!(syntax variables conditions control calls lists strings regexes math paths files directories properties
    policies targets links usage custom genex genex_targets modules);
