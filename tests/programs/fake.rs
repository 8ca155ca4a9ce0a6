//! Stands in for the CLI, npm or a client on any system. It connects to the test that made it, and does as it is told.

mod orders;

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{self, Command, Stdio};
use std::{env, fs};

use orders::{Order, Role, Start};

fn main() -> io::Result<()> {
    let executable = env::current_exe()?;
    let role: Role = serde_json::from_slice(&fs::read(fs::canonicalize(&executable)?.with_extension("role"))?)?;
    let mut test = TcpStream::connect(role.test)?;
    test.set_nodelay(true)?;
    let (args, env, cwd) = (env::args().skip(1).collect(), env::vars().collect(), env::current_dir()?);
    let start = Start { role: role.name, executable, args, env, cwd };
    test.write_all((serde_json::to_string(&start)? + "\n").as_bytes())?;
    for order in BufReader::new(test.try_clone()?).lines() {
        let answer = obey(serde_json::from_str(&order?)?)?;
        test.write_all((serde_json::to_string(&answer)? + "\n").as_bytes())?;
    }
    Err(io::Error::other("the test has ended"))
}

fn obey(order: Order) -> io::Result<Option<String>> {
    match order {
        Order::Read => return io::stdin().lines().next().transpose(),
        Order::Write { to_stderr, bytes, times } => {
            let mut out: Box<dyn Write> = if to_stderr { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
            (0..times).try_for_each(|_| out.write_all(&bytes))?;
            out.flush()?;
        }
        Order::Echo => {
            let (mut input, mut output) = (io::stdin().lock(), io::stdout());
            while let chunk @ [_, ..] = input.fill_buf()? {
                let length = chunk.len();
                output.write_all(chunk).and_then(|()| output.flush())?;
                input.consume(length);
            }
        }
        Order::Spawn { args, leaves_group, clears_env } => {
            let mut child = Command::new(env::current_exe()?);
            child.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            if clears_env {
                // Sockets on Windows need this one.
                child.env_clear().envs(env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
            }
            if leaves_group {
                #[cfg(unix)]
                std::os::unix::process::CommandExt::process_group(&mut child, 0);
            }
            child.spawn()?;
        }
        Order::Exit(status) => process::exit(status),
    }
    Ok(None)
}
