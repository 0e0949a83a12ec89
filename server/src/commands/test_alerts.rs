use std::path::Path;

use penstock_control::alerts;

use super::read_task;
use crate::failure::Failure;

pub async fn test_alerts(file: &Path, data_dir: &Path) -> Result<(), Failure> {
    let contacts = alerts::contacts_of(&read_task(file)?, data_dir).await.map_err(Failure::WrongTask)?;
    let mut outcome = if contacts.is_empty() { Err(Failure::NoContacts) } else { Ok(()) };
    for contact in contacts {
        match alerts::send_test(&contact).await {
            Ok(()) => println!("SENT    {}", contact.name),
            Err(problem) => {
                println!("FAILED  {} {}", problem.message, problem.remedy);
                outcome = Err(Failure::NotAllAlerted);
            }
        }
    }
    outcome
}
