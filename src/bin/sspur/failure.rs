//! How a command ends when it does not succeed.

use crate::output;
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

pub struct Failure {
    code: u8,
    /// Absent if the command has said all that there is to say.
    message: Option<String>,
}

impl Failure {
    pub fn new(message: impl ToString) -> Failure {
        Failure {
            code: 1,
            message: Some(message.to_string()),
        }
    }

    pub fn usage(message: impl ToString) -> Failure {
        Failure {
            code: 2,
            ..Failure::new(message)
        }
    }

    pub fn silent(code: u8) -> Failure {
        Failure {
            code,
            message: None,
        }
    }

    pub fn report(self) -> ExitCode {
        if let Some(message) = self.message {
            output::complain(&format!("{message}\n"));
        }
        ExitCode::from(self.code)
    }
}

impl From<sspur_gen::Error> for Failure {
    fn from(error: sspur_gen::Error) -> Failure {
        let was_shown = matches!(error, sspur_gen::Error::Source | sspur_gen::Error::Build(_));
        Failure {
            code: error.exit_code(),
            message: (!was_shown).then(|| error.to_string()),
        }
    }
}
