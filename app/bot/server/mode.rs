//! `cmedic mode`: how much the App may say in a repository, set without a commit to it.

use anyhow::{Result, bail, ensure};

use super::database::Database;
use super::settings::Settings;
use super::store::Ceiling;

#[derive(clap::Args)]
pub struct Args {
    /// As OWNER/NAME. Without it, every repository is listed
    repository: Option<String>,
    /// The most that the App may say there. A quieter `mode` in .cmedic.toml still holds
    #[arg(id = "new", value_name = "MODE")]
    mode: Option<Ceiling>,
    #[command(flatten, next_help_heading = "The server's settings")]
    settings: Settings,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let database = Database::open(&self.settings, &self.settings.data_dir()?).await?;
        let mut all = database.store.known_repositories().await?;
        ensure!(
            !all.is_empty(),
            "the App has no repository yet; to have new ones start silent, set CMEDIC_MODE=silent"
        );
        if let Some(name) = &self.repository {
            all.retain(|known| known.name.eq_ignore_ascii_case(name));
            let [known] = &mut all[..] else { bail!("the App has no repository `{name}`; `cmedic mode` lists them") };
            if let Some(mode) = self.mode {
                database.store.set_mode(known.id, mode).await?;
                known.mode = Some(mode);
            }
        }
        for known in all {
            let source = if known.mode.is_none() { " (CMEDIC_MODE)" } else { "" };
            anstream::println!("{}: {}{source}", known.name, known.mode.unwrap_or(self.settings.mode));
        }
        Ok(())
    }
}
