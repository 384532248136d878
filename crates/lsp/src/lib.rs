//! The language server: the protocol, and how a folder's options are found.
//!
//! One thread does everything. It answers what has been asked, then publishes diagnostics, and only
//! when the editor is quiet goes on to the files that nobody has asked about yet.

mod calls;
mod completion;
mod diagnostics;
mod documentation;
mod folder;
mod hints;
mod navigation;
mod options;
mod server;
mod statement;
mod symbols;
mod text;

use ferrotran_project::Settings;
use lsp_server::Connection;
use std::path::Path;
use std::rc::Rc;

/// What the server takes from the driver.
pub trait Driver {
    /// Options that the compiler does not know are left out.
    fn settings(&self, options: &[String]) -> Rc<dyn Settings>;

    /// Going by its extension.
    fn is_fortran(&self, path: &Path) -> bool;
}

/// Serves one client on standard input and output. `options` apply to every file, after its own.
/// An error is a message for the user.
pub fn serve(driver: &dyn Driver, options: Vec<String>) -> Result<(), String> {
    let (connection, threads) = Connection::stdio();
    server::run(connection, driver, options)?;
    threads.join().map_err(|error| error.to_string())
}
