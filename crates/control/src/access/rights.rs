//! Who may call which server function. Its name decides, and a name that is not known needs an admin.

use penstock_model::Problem;
use penstock_model::console::access::{SIGNED_OUT, Viewer};

use super::problem;

const READING: [&str; 4] = ["list_", "read_", "browse_", "preview_"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    /// The function asks for a password or a token itself.
    Enter,
    Read,
    OwnAccount,
    Change,
}

impl Right {
    pub fn to_call(function: &str) -> Self {
        match function {
            "sign_in" | "set_first_password" => Self::Enter,
            "sign_out" | "change_own_password" => Self::OwnAccount,
            _ if READING.iter().any(|verb| function.starts_with(verb)) => Self::Read,
            _ => Self::Change,
        }
    }

    pub fn check(self, viewer: &Viewer) -> Result<(), Problem> {
        match self {
            Self::Enter => Ok(()),
            _ if !viewer.may_read() => Err(problem(SIGNED_OUT, "You are not signed in.", "Sign in, then try again.")),
            Self::Change if !viewer.may_change() => {
                Err(problem("read-only", "A read-only user cannot change anything.", "Ask an admin to do it."))
            }
            Self::Read | Self::OwnAccount | Self::Change => Ok(()),
        }
    }
}
