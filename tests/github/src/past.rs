//! Months of commits on `main`, in which faults come and go, for the dashboard to show.

use std::ops::Range;

use crate::{Edit, Repo, miniature};

/// A fault, and when the repository had it.
pub struct Episode {
    pub subject: String,
    pub edits: Vec<Edit>,
    /// In days from now, so negative. One that ends at 0 is still there.
    pub days: Range<i64>,
}

impl Episode {
    pub fn new(subject: &str, edits: Vec<Edit>, days: Range<i64>) -> Self {
        Self { subject: subject.to_owned(), edits, days }
    }
}

/// Makes a commit for the start and the end of each episode, of which the App is not told. Gives their range.
pub fn write(repo: &Repo, episodes: &[Episode]) -> String {
    let start = repo.tip("main");
    let edits = episodes.iter().flat_map(|it| &it.edits);
    let paths: std::collections::BTreeSet<_> = edits.map(Edit::path).collect();
    let clean: Vec<_> = paths.into_iter().map(|path| Edit::write(path, repo.read(&start, path))).collect();
    let turns =
        |it: &Episode| [(it.days.start, it.subject.clone()), (it.days.end, format!("Revert \"{}\"", it.subject))];
    let mut turns: Vec<_> = episodes.iter().flat_map(turns).filter(|(day, _)| *day < 0).collect();
    turns.sort();
    turns.insert(0, (turns[0].0 - 7, "Start the fork".to_owned()));
    for (day, subject) in turns {
        let present = episodes.iter().filter(|it| it.days.contains(&day)).flat_map(|it| &it.edits);
        let (edits, at): (Vec<_>, _) =
            (clean.iter().chain(present).cloned().collect(), chrono::Utc::now() + chrono::Duration::days(day));
        repo.git.set(
            "refs/heads/main",
            &repo.git.commit_at(at, Some(&repo.tip("main")), Repo::CONTRIBUTOR, &subject, &edits),
        );
    }
    format!("{start}..main")
}

/// What befell the miniature. Some notes are left.
pub fn of_the_miniature() -> Vec<Episode> {
    let misspelt = Edit::replace("flang/CMakeLists.txt", "  MLIRIR\n", "  MLIRIr\n");
    let unlinked = Edit::replace("llvm/lib/CMakeLists.txt", "  LINK_LIBS\n  LLVMSupport\n", "");
    let mut all = vec![
        Episode::new("[polly] Share code with the plugin", miniature::duplicate_runtime(), -131..-102),
        Episode::new("[mlir] Simplify the TableGen variables", miniature::lost_variable(), -88..-71),
        Episode::new("[flang] Tidy the link list", vec![misspelt], -47..-44),
        Episode::new("[IR] Trim the dependencies", vec![unlinked], -33..-21),
    ];
    let tools = [-160..-60, -152..-57, -141..0, -124..-52, -115..0, -97..-38, -80..0, -65..-15, -27..0, -9..0];
    for (number, days) in tools.into_iter().enumerate() {
        let tool = format!(
            "\nadd_llvm_tool(size{number}\n  llvm-size/llvm-size.cpp\n\n  LINK_COMPONENTS\n  Analysis\n  Core\n  )\ntarget_link_libraries(size{number} PRIVATE PollyISL)\n"
        );
        all.push(Episode::new(
            &format!("[tools] Add size{number}"),
            vec![Edit::append("llvm/tools/CMakeLists.txt", &tool)],
            days,
        ));
    }
    all
}
