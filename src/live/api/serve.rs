//! The scripted API for someone else's client.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::process::Command;

use super::{Api, Notice};
use crate::live::process::{self, Cleanup, Family, Sandbox};
use crate::script::scenario::{Script, Step};

pub struct Served {
    pub status: ExitStatus,
    /// Says which request took which reply, if one found none left.
    pub shortage: Option<String>,
}

/// Runs the command to its end in the keyless environment, with the script's replies as its API.
pub fn serve(script: &Script, mut command: Command) -> io::Result<Served> {
    let cleanup = Cleanup::begin()?;
    let sandbox = Sandbox::new()?;
    process::block_on(async {
        let mut api = Api::start(script).await?;
        // No step runs here, so a hold that one would release must not stop the reply.
        for step in &script.steps {
            if let Step::Release(hold) = &step.value {
                api.release(hold);
            }
        }
        sandbox.confine_client(&mut command, api.address)?;
        Sandbox::connect(command.envs(&script.env), api.address);
        let mut family = Family::spawn_in_foreground(&mut command)?;
        let status = tokio::select! {
            status = family.child.wait() => status?,
            error = cleanup.interrupted() => {
                // The terminal's Ctrl-C reached the command too: let it finish what it does about that.
                let _ = tokio::time::timeout(Duration::from_secs(2), family.child.wait()).await;
                return Err(error);
            }
        };
        let notices = std::iter::from_fn(|| api.notices.try_recv().ok());
        let requests =
            notices.filter_map(|notice| if let Notice::Asked(request) = notice { Some(request) } else { None });
        Ok(Served { status, shortage: script.reply_shortage(&requests.collect::<Vec<_>>()) })
    })?
}
