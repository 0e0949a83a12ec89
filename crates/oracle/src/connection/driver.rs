//! What Penstock needs of a driver, and the choice between the two.

use std::ops::ControlFlow;
use std::time::Duration;

use penstock_model::{Endpoint, OracleDriver};

use super::failure::Fault;
use super::instant_client::InstantClient;
use super::thin::Thin;
use super::{Fields, ResultColumn, Server};
use crate::MAX_VALUE_BYTES;

pub(super) struct Query {
    pub sql: String,
    pub binds: Vec<String>,
    pub array_rows: u32,
}

pub(super) type EachRow<'a> = dyn FnMut(Fields) -> ControlFlow<()> + 'a;

/// Every call blocks, and closes its cursor before it returns.
pub(super) trait Driver {
    fn name(&self) -> &'static str;

    fn version(&self) -> Result<(u32, u32, u32), Fault>;

    fn query(&mut self, query: &Query, each: &mut EachRow<'_>) -> Result<Vec<ResultColumn>, Fault>;

    fn execute(&mut self, sql: &str, binds: &[String]) -> Result<u64, Fault>;

    fn commit(&mut self) -> Result<(), Fault>;

    /// How long the server may be silent in a call before it counts as dead, if nothing else would show that.
    fn bear_silence(&mut self, longest: Duration) -> Result<(), Fault>;
}

/// The thin driver gives up on a server before it sends a password, so no login is tried twice.
pub(super) fn connect(endpoint: &Endpoint) -> Result<(Box<dyn Driver>, Server), Fault> {
    let driver: Box<dyn Driver> = match endpoint.driver {
        OracleDriver::InstantClient => Box::new(InstantClient::connect(endpoint, "the connection asks for it")?),
        OracleDriver::Auto => match Thin::connect(endpoint) {
            Err(Fault::BeyondThinDriver(reason)) => Box::new(InstantClient::connect(endpoint, reason)?),
            thin => Box::new(thin?),
        },
    };
    let version = driver.version()?;
    let product = format!("Oracle {}.{}.{}", version.0, version.1, version.2);
    let server = Server { version, product, driver: driver.name() };
    Ok((driver, server))
}

pub(super) fn check_size(bytes: usize) -> Result<(), Fault> {
    if bytes > MAX_VALUE_BYTES { Err(Fault::TooLarge) } else { Ok(()) }
}
