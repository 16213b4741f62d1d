//! Measures how many deleted entries `incomplete-backend` catches in a checkout of llvm-project, which is not changed.
//!
//!     cargo run --release -p cmedic-analysis --example backend_recall -- CHECKOUT [REV]

use std::error::Error;
use std::process::ExitCode;

use cmedic_analysis::Analyzer;
use cmedic_analysis::backends::recall::{self, Trial};
use cmedic_tree::Repository;

const BAR_PERCENT: usize = 95;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let checkout = arguments.next().ok_or("usage: backend_recall CHECKOUT [REV]")?;
    let tree = Repository::discover(checkout.as_ref())?.tree(&arguments.next().unwrap_or_else(|| "HEAD".into()))?;
    let cache = tempfile::tempdir()?;
    let trials = recall::measure(&Analyzer::new(Some(cache.path())), &tree)?;

    let caught = |trials: &[&Trial]| trials.iter().filter(|trial| trial.caught).count();
    for site in trials.iter().collect::<Vec<_>>().chunk_by(|a, b| (&a.path, &a.site) == (&b.path, &b.site)) {
        let missed: String =
            site.iter().filter(|trial| !trial.caught).map(|trial| format!(" -{}", trial.backend)).collect();
        println!("{:2}/{:2}  {}  {}{missed}", caught(site), site.len(), site[0].path, site[0].site);
    }
    let (universal, others): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|trial| trial.is_universal);
    println!("at sites that all backends have: {} of {} caught", caught(&universal), universal.len());
    println!("at sites that comparable backends have: {} of {} caught", caught(&others), others.len());
    println!("deletions that caused another finding too: {}", trials.iter().filter(|trial| trial.spurious > 0).count());
    let holds = !universal.is_empty() && caught(&universal) * 100 >= universal.len() * BAR_PERCENT;
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
