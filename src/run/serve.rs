//! The scripted API for someone else's client.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::process::Command;

use crate::scenario::api::{Api, Notice};
use crate::scenario::{Spec, Step};
use crate::system::process::{self, Cleanup, Family, Sandbox};

pub struct Served {
    pub status: ExitStatus,
    /// Says which request took which reply, if one found none left.
    pub shortage: Option<String>,
}

/// Runs the command to its end in the keyless environment, with the spec's replies as its API.
pub fn serve(spec: &Spec, mut command: Command) -> io::Result<Served> {
    super::route::check_managed_settings().map_err(io::Error::other)?;
    let cleanup = Cleanup::begin()?;
    let sandbox = Sandbox::new()?;
    process::block_on(async {
        let mut api = Api::new(spec);
        let door = api.open(Some(0))?;
        // No step runs here, so a hold that one would release must not stop the reply.
        for step in &spec.steps {
            if let Step::Release(hold) = &step.value {
                api.release(hold);
            }
        }
        sandbox.confine_client(&mut command, door.address)?;
        Sandbox::connect(command.envs(&spec.env), door.address);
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
            notices.filter_map(|notice| if let Notice::Asked(_, request) = notice { Some(request) } else { None });
        Ok(Served { status, shortage: spec.reply_shortage(&requests.collect::<Vec<_>>()) })
    })?
}
