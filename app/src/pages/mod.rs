pub mod access;
mod connections;
mod not_found;
mod task;
mod task_connections;
mod task_list;
mod task_mapping;
mod topology;
pub mod wizard;

pub use connections::Connections;
pub use not_found::NotFound;
pub use task::Task;
pub use task_connections::TaskConnections;
pub use task_list::TaskList;
pub use task_mapping::TaskMapping;
pub use topology::TopologyPage;
