use std::path::Path;

use penstock_control::{Error, access};
use penstock_model::console::access::Role;

use crate::failure::Failure;

pub async fn token(name: &str, is_read_only: bool, data_dir: &Path) -> Result<(), Failure> {
    let role = if is_read_only { Role::ReadOnly } else { Role::Admin };
    let made = access::make_token(data_dir, name, role).await.map_err(|error| match error {
        Error::Fields(errors) => Failure::Flag("NAME", errors.into_iter().map(|error| error.message).collect()),
        other => Failure::Problem(other.into()),
    })?;
    eprintln!("The token's id is {}. It is not shown again, and the console's API page revokes it.", made.id);
    println!("{}", made.secret);
    Ok(())
}
