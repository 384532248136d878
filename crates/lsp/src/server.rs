//! The main loop, and the state of the open documents.

use crate::Driver;
use crate::folder::Folders;
use crate::text::{Text, path_of, uri_of};
use ferrotran_project::{Home, Offloading, Place, Point, Project, Summary};
use lsp_server::{Connection, ErrorCode, Message, Response};
use lsp_types::notification::{self, Notification};
use lsp_types::request::{self, Request};
use lsp_types::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long the editor must have been quiet before work starts that nobody waits for.
const QUIET: Duration = Duration::from_millis(300);

/// How old the knowledge of the disk may be when a request is answered.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// An error is a message for the user.
pub(crate) type Answer<T> = Result<T, String>;

pub(crate) struct Document {
    pub uri: Uri,
    pub version: i32,
    /// The revision of the project, and the version, whose diagnostics the client has.
    pub published: Option<(u64, i32)>,
    pub shown: Vec<Diagnostic>,
    /// With the summary that it belongs to.
    pub offloading: Option<(Rc<Summary>, Offloading)>,
}

pub(crate) struct Server<'d> {
    connection: Connection,
    pub project: Project,
    pub folders: Folders<'d>,
    pub documents: BTreeMap<Home, Document>,
    /// The document that was last opened or changed.
    pub latest: Option<Home>,
    /// Those that the current message has needed.
    texts: RefCell<FxHashMap<Home, Rc<Text>>>,
    polled: Instant,
    pub can_refresh_hints: bool,
    requests_sent: i32,
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
        "callHierarchyProvider": true,
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX] },
        "completionProvider": { "triggerCharacters": ["%"] },
        "declarationProvider": true,
        "definitionProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "implementationProvider": true,
        "inlayHintProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "workspaceSymbolProvider": true,
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

pub(crate) fn run(connection: Connection, driver: &dyn Driver, options: Vec<String>) -> Answer<()> {
    let (id, parameters) = connection.initialize_start().map_err(|error| error.to_string())?;
    let information = json!({ "name": "ferrotran", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": capabilities(), "serverInfo": information });
    connection.initialize_finish(id, result).map_err(|error| error.to_string())?;

    let folders = parameters["workspaceFolders"].as_array().into_iter().flatten();
    let uris = folders.map(|folder| &folder["uri"]).chain([&parameters["rootUri"]]);
    let roots = uris.filter_map(|uri| path_of(&uri.as_str()?.parse().ok()?));
    let mut server = Server {
        connection,
        project: Project::default(),
        folders: Folders::new(driver, roots.collect(), options),
        documents: BTreeMap::new(),
        latest: None,
        texts: RefCell::default(),
        polled: Instant::now(),
        can_refresh_hints: parameters["capabilities"]["workspace"]["inlayHint"]["refreshSupport"]
            == true,
        requests_sent: 0,
    };
    server.poll_disk();
    server.main_loop()
}

impl Server<'_> {
    fn main_loop(mut self) -> Answer<()> {
        let mut is_quiet = false;
        let mut is_shut_down = false;
        loop {
            let receiver = &self.connection.receiver;
            let has_late_work = self.project.has_work() || self.awaits_offloading().is_some();
            let wait = match self.awaits_diagnostics() {
                _ if is_shut_down => Duration::MAX,
                Some(_) => Duration::ZERO,
                None if has_late_work && is_quiet => Duration::ZERO,
                None if has_late_work => QUIET,
                None => Duration::MAX,
            };
            let message = receiver.recv_timeout(wait);
            self.texts.get_mut().clear();
            match message {
                Ok(Message::Notification(message))
                    if message.method == notification::Exit::METHOD =>
                {
                    return is_shut_down
                        .then_some(())
                        .ok_or("the client left without a shutdown".into());
                }
                Ok(Message::Request(message)) if message.method == request::Shutdown::METHOD => {
                    is_shut_down = true;
                    self.send(Response::new_ok(message.id, ()).into());
                }
                Ok(message) => {
                    is_quiet = false;
                    self.receive(message);
                }
                Err(error) if error.is_disconnected() => return Ok(()),
                Err(_) if let Some(home) = self.awaits_diagnostics() => self.publish(home),
                Err(_) => {
                    is_quiet = true;
                    match self.awaits_offloading() {
                        Some(home) => self.publish_offloading(home),
                        None => self.project.work(),
                    }
                }
            }
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Request(lsp_server::Request { id, method, params }) => {
                let outcome = catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
                let fault = (
                    ErrorCode::InternalError,
                    "ferrotran has failed; please report that as a bug".into(),
                );
                let response = match outcome.unwrap_or(Err(fault)) {
                    Ok(result) => Response::new_ok(id, result),
                    Err((code, message)) => Response::new_err(id, code as i32, message),
                };
                self.send(response.into());
            }
            Message::Notification(message) => {
                if let Err(error) = self.take_notice(&message.method, message.params) {
                    eprintln!("ferrotran: warning: `{}` is malformed: {error}", message.method);
                }
            }
            Message::Response(_) => {}
        }
    }

    fn answer(&mut self, method: &str, parameters: Value) -> Result<Value, (ErrorCode, String)> {
        macro_rules! dispatch {
            ($($request:ident => $handler:ident,)*) => {
                match method {
                    $(request::$request::METHOD => {
                        let parameters = serde_json::from_value(parameters)
                            .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
                        let result: Answer<<request::$request as Request>::Result> = self.$handler(parameters);
                        result.map(|result| json!(result)).map_err(|message| (ErrorCode::RequestFailed, message))
                    })*
                    _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
                }
            };
        }
        // Edits that are made from what was once on the disk would spoil files.
        if method == request::Rename::METHOD || self.polled.elapsed() > POLL_INTERVAL {
            self.poll_disk();
        }
        dispatch! {
            CallHierarchyIncomingCalls => incoming_calls,
            CallHierarchyOutgoingCalls => outgoing_calls,
            CallHierarchyPrepare => prepare_call_hierarchy,
            CodeActionRequest => quick_fixes,
            Completion => completion,
            DocumentHighlightRequest => highlights,
            DocumentSymbolRequest => document_symbols,
            GotoDeclaration => declaration,
            GotoDefinition => definition,
            GotoImplementation => implementation,
            HoverRequest => hover,
            InlayHintRequest => inlay_hints,
            PrepareRenameRequest => prepare_rename,
            References => references,
            Rename => rename,
            SignatureHelpRequest => signature_help,
            WorkspaceSymbolRequest => workspace_symbols,
        }
    }

    fn take_notice(&mut self, method: &str, parameters: Value) -> serde_json::Result<()> {
        use serde_json::from_value;
        match method {
            notification::DidOpenTextDocument::METHOD => {
                self.open(from_value::<DidOpenTextDocumentParams>(parameters)?.text_document)
            }
            notification::DidChangeTextDocument::METHOD => self.change(from_value(parameters)?),
            notification::DidCloseTextDocument::METHOD => {
                self.close(from_value::<DidCloseTextDocumentParams>(parameters)?.text_document.uri)
            }
            notification::DidChangeWorkspaceFolders::METHOD => {
                let event = from_value::<DidChangeWorkspaceFoldersParams>(parameters)?.event;
                let paths = |folders: Vec<WorkspaceFolder>| {
                    Vec::from_iter(folders.iter().filter_map(|folder| path_of(&folder.uri)))
                };
                self.folders.change_roots(paths(event.added), &paths(event.removed));
                self.poll_disk();
            }
            notification::DidSaveTextDocument::METHOD
            | notification::DidChangeWatchedFiles::METHOD => self.poll_disk(),
            _ => {}
        }
        Ok(())
    }

    fn poll_disk(&mut self) {
        let members = self.folders.members();
        for warning in self.folders.new_warnings() {
            self.warn(warning);
        }
        self.project.poll_disk();
        self.project.set_members(members);
        self.polled = Instant::now();
    }

    fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(path) = path_of(&uri) else { return };
        let home = self.project.home(&path);
        self.project.set_text(home, Some(text.into_bytes().into()));
        let document =
            Document { uri, version, published: None, shown: Vec::new(), offloading: None };
        self.documents.insert(home, document);
        self.latest = Some(home);
        if self.project.source_for(home).is_none() {
            self.folders.add_stray(path);
            self.poll_disk();
        } else if self.polled.elapsed() > POLL_INTERVAL {
            self.poll_disk();
        }
    }

    fn change(&mut self, mut change: DidChangeTextDocumentParams) {
        let Some(home) = self.home(&change.text_document.uri) else { return };
        if let (Some(document), Some(whole)) =
            (self.documents.get_mut(&home), change.content_changes.pop())
        {
            document.version = change.text_document.version;
            self.project.set_text(home, Some(whole.text.into_bytes().into()));
            self.latest = Some(home);
        }
    }

    fn close(&mut self, uri: Uri) {
        let Some(home) = self.home(&uri) else { return };
        self.documents.remove(&home);
        self.project.set_text(home, None);
        self.notify::<notification::PublishDiagnostics>(PublishDiagnosticsParams::new(
            uri,
            Vec::new(),
            None,
        ));
    }

    /// If the client has gone, the main loop finds that out.
    fn send(&self, message: Message) {
        self.connection.sender.send(message).ok();
    }

    pub fn notify<N: Notification>(&self, parameters: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.into(), parameters).into());
    }

    /// The response is of no interest.
    pub fn request<R: Request>(&mut self, parameters: R::Params) {
        self.requests_sent += 1;
        self.send(
            lsp_server::Request::new(self.requests_sent.into(), R::METHOD.into(), parameters)
                .into(),
        );
    }

    pub fn warn(&self, message: String) {
        self.notify::<notification::ShowMessage>(ShowMessageParams {
            typ: MessageType::WARNING,
            message,
        });
    }

    pub fn home(&self, uri: &Uri) -> Option<Home> {
        Some(self.project.home(&path_of(uri)?))
    }

    /// An open document keeps the client's spelling.
    pub fn uri(&self, file: Home) -> Uri {
        match self.documents.get(&file) {
            Some(document) => document.uri.clone(),
            None => uri_of(&self.project.path(file)),
        }
    }

    pub fn text(&self, file: Home) -> Rc<Text> {
        let mut texts = self.texts.borrow_mut();
        texts.entry(file).or_insert_with(|| Rc::new(Text::new(self.project.text(file)))).clone()
    }

    pub fn range(&self, place: Place) -> Range {
        let text = self.text(place.file);
        Range::new(text.position(place.start), text.position(place.end))
    }

    pub fn location(&self, place: Place) -> Location {
        Location::new(self.uri(place.file), self.range(place))
    }

    /// The summary that covers a file.
    pub fn summary(&self, file: Home) -> Option<Rc<Summary>> {
        self.project.summary(self.project.source_for(file)?)
    }

    pub fn point(&self, at: &TextDocumentPositionParams) -> Option<(Home, Point)> {
        let file = self.home(&at.text_document.uri)?;
        Some((file, self.text(file).point(at.position)))
    }
}
