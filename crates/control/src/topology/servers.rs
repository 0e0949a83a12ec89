//! Tells which addresses mean the same server.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant};

use futures::future::join_all;
use penstock_model::Endpoint;
use tokio::sync::Mutex;

const PATIENCE: Duration = Duration::from_secs(2);
const REMEMBERED: Duration = Duration::from_mins(5);

type Addresses = BTreeSet<IpAddr>;

/// The addresses of each host name, and when they were looked up.
#[derive(Default)]
pub(crate) struct Resolver(Mutex<HashMap<String, (Instant, Addresses)>>);

impl Resolver {
    /// Gives each task's source and destination a number, the same for the same server.
    pub async fn number(&self, tasks: Vec<[Endpoint; 2]>) -> Vec<[usize; 2]> {
        let endpoints = tasks.concat();
        let mut known = self.0.lock().await;
        known.retain(|_, (at, _)| at.elapsed() < REMEMBERED);
        let unknown: BTreeSet<_> = endpoints.iter().map(host).filter(|name| !known.contains_key(name)).collect();
        known.extend(join_all(unknown.into_iter().map(look_up)).await);
        let addresses = |endpoint| known.get(&host(endpoint)).map(|(_, addresses)| addresses.clone());
        let places: Vec<_> = endpoints.iter().map(|it| Place::new(it, addresses(it).unwrap_or_default())).collect();
        number(&places).as_chunks().0.to_vec()
    }
}

fn host(endpoint: &Endpoint) -> String {
    endpoint.host.to_lowercase()
}

/// A name that cannot be resolved is known by its spelling alone.
async fn look_up(name: String) -> (String, (Instant, Addresses)) {
    let found = tokio::time::timeout(PATIENCE, tokio::net::lookup_host((name.clone(), 0))).await;
    let addresses = found.into_iter().flatten().flatten().map(|address| canonical(address.ip())).collect();
    (name, (Instant::now(), addresses))
}

fn canonical(address: IpAddr) -> IpAddr {
    let address = address.to_canonical();
    if address.is_loopback() || address.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { address }
}

struct Place {
    host: String,
    addresses: Addresses,
    /// The port, and Oracle's instance.
    listener: (u16, Option<String>),
}

impl Place {
    fn new(endpoint: &Endpoint, addresses: Addresses) -> Self {
        let instance = endpoint.instance.as_ref().map(|instance| instance.name().to_lowercase());
        Self { host: host(endpoint).trim_end_matches('.').into(), addresses, listener: (endpoint.port, instance) }
    }

    fn is(&self, other: &Self) -> bool {
        self.listener == other.listener && (self.host == other.host || !self.addresses.is_disjoint(&other.addresses))
    }
}

/// A name with two addresses joins the places that have either.
fn number(places: &[Place]) -> Vec<usize> {
    let mut numbers: Vec<usize> = (0..places.len()).collect();
    for later in 0..places.len() {
        for earlier in 0..later {
            let (kept, dropped) = (numbers[earlier], numbers[later]);
            if kept != dropped && places[earlier].is(&places[later]) {
                numbers.iter_mut().filter(|number| **number == dropped).for_each(|number| *number = kept);
            }
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn loopback_has_many_spellings() {
        let at = |address: &str| format!("mysql://u@{address}").parse().unwrap();
        let tasks = [["LocalHost", "127.0.0.1:3307"], ["[::1]:3306", "[::ffff:127.0.0.1]:3307"]];
        assert_eq!(Resolver::default().number(tasks.map(|ends| ends.map(at)).to_vec()).await, [[0, 1], [0, 1]]);
    }

    #[test]
    fn a_server_is_known_by_any_of_its_addresses_and_by_its_instance() {
        let place = |url: &str, last_bytes: &[u8]| {
            Place::new(&url.parse().unwrap(), last_bytes.iter().map(|last| IpAddr::from([192, 0, 2, *last])).collect())
        };
        let numbers = number(&[
            place("mysql://u@a", &[1]),
            place("mysql://u@b", &[2]),
            place("mysql://u@both", &[1, 2]),
            place("mysql://u@unknown", &[]),
            place("mysql://v@UNKNOWN.", &[]),
            place("oracle://u@a/one", &[1]),
            place("oracle://u@a/two", &[1]),
        ]);
        assert_eq!(numbers, [1, 1, 1, 3, 3, 5, 6]);
    }
}
