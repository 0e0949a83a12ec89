//! Limits wrong guesses by account and by address. An attempt is charged before it is judged, so that many at once
//! gain nothing, and given back if it was right.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use penstock_model::Problem;

use super::problem;
use super::users::MAX_NAME_CHARS;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Guesser {
    /// Whether or not it exists.
    Account(String),
    Address(IpAddr),
}

impl Guesser {
    fn both(account: &str, address: IpAddr) -> [Self; 2] {
        let network = match address.to_canonical() {
            // One machine may have a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & (u128::MAX << 64)).into(),
            address => address,
        };
        let account = account.chars().take(MAX_NAME_CHARS).collect::<String>().to_ascii_lowercase();
        [Self::Account(account), Self::Address(network)]
    }

    /// The guesses that are free, and the time in which one is earned back.
    fn allowance(&self) -> (u32, Duration) {
        match self {
            Self::Account(_) => (5, Duration::from_secs(60)),
            Self::Address(_) => (20, Duration::from_secs(15)),
        }
    }
}

/// When each guesser will have earned back all its guesses.
#[derive(Default)]
pub(super) struct Attempts(Mutex<HashMap<Guesser, Instant>>);

impl Attempts {
    pub fn charge(&self, account: &str, address: IpAddr, now: Instant) -> Result<(), Problem> {
        let (mut debts, guessers) = (self.debts(), Guesser::both(account, address));
        debts.retain(|_, paid_at| *paid_at > now);
        let wait = |guesser: &Guesser| {
            let (free, each) = guesser.allowance();
            debts.get(guesser).map_or(Duration::ZERO, |paid_at| (*paid_at - now).saturating_sub(each * (free - 1)))
        };
        if let Some(wait) = guessers.iter().map(wait).max().filter(|wait| !wait.is_zero()) {
            let remedy = format!("Wait for {} s, then try again.", wait.as_millis().div_ceil(1000));
            return Err(problem("too-many-attempts", "There have been too many wrong attempts.", remedy));
        }
        for guesser in guessers {
            let (_, each) = guesser.allowance();
            *debts.entry(guesser).or_insert(now) += each;
        }
        Ok(())
    }

    pub fn give_back(&self, account: &str, address: IpAddr) {
        let mut debts = self.debts();
        for guesser in Guesser::both(account, address) {
            if let Some(paid_at) = debts.get_mut(&guesser) {
                *paid_at -= guesser.allowance().1;
            }
        }
    }

    fn debts(&self) -> MutexGuard<'_, HashMap<Guesser, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(number: u8) -> IpAddr {
        [192, 0, 2, number].into()
    }

    #[test]
    fn an_account_gets_five_guesses_from_anywhere_and_then_one_a_minute() {
        let (attempts, start) = (Attempts::default(), Instant::now());
        let allowed = |name, now| (0..50).filter(|from| attempts.charge(name, address(*from), now).is_ok()).count();
        assert_eq!(allowed("admin", start), 5);
        assert_eq!(allowed("ADMIN", start + Duration::from_secs(59)), 0);
        assert_eq!(allowed("admin", start + Duration::from_secs(60)), 1);
        assert_eq!(allowed("other", start + Duration::from_secs(60)), 5);
    }

    #[test]
    fn a_network_gets_twenty_guesses_at_any_names() {
        let (attempts, now) = (Attempts::default(), Instant::now());
        let from = |host| IpAddr::from([0x2001, 0xdb8, 0, 0, 0, 0, 0, host]);
        assert_eq!((0..50).filter(|it| attempts.charge(&it.to_string(), from(*it), now).is_ok()).count(), 20);
    }

    #[test]
    fn right_attempts_are_free() {
        let (attempts, now) = (Attempts::default(), Instant::now());
        for _ in 0..100 {
            attempts.charge("admin", address(1), now).unwrap();
            attempts.give_back("admin", address(1));
        }
    }
}
