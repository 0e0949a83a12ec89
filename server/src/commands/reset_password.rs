use std::io::{self, BufRead, Read};
use std::path::Path;

use penstock_control::access;
use penstock_model::Secret;

use crate::failure::Failure;

const MAX_LINE_BYTES: u64 = 4096;

pub async fn reset_password(user: &str, from_stdin: bool, data_dir: &Path) -> Result<(), Failure> {
    let given = from_stdin.then(first_line).transpose()?;
    let reset = access::reset_password(data_dir, user, given).await;
    let password = reset.map_err(Failure::of_password("standard input"))?;
    eprintln!("{user} has a new password, and has been signed out everywhere.");
    if !from_stdin {
        println!("{}", password.expose());
    }
    Ok(())
}

fn first_line() -> io::Result<Secret> {
    let line = io::stdin().lock().take(MAX_LINE_BYTES).lines().next().transpose()?;
    Ok(Secret::new(line.unwrap_or_default()))
}
