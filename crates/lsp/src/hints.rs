//! Inlay hints on what becomes of offloaded loops and their data.

use crate::server::{Answer, Server};
use ferrotran_project::Home;
use lsp_types::request::InlayHintRefreshRequest;
use lsp_types::{InlayHint, InlayHintLabel, InlayHintParams};
use std::collections::BTreeMap;
use std::rc::Rc;

impl Server<'_> {
    fn lacks_offloading(&self, home: Home) -> bool {
        let known = self.documents.get(&home).map(|open| open.offloading.as_ref());
        known.zip(self.summary(home)).is_some_and(|(known, summary)| {
            summary.offloads && !known.is_some_and(|(basis, _)| Rc::ptr_eq(basis, &summary))
        })
    }

    /// An open document whose compute regions have not been through the passes since it changed.
    pub fn awaits_offloading(&self) -> Option<Home> {
        if self.awaits_diagnostics().is_some() {
            return None;
        }
        self.documents.keys().copied().find(|&home| self.lacks_offloading(home))
    }

    pub fn publish_offloading(&mut self, home: Home) {
        self.update_offloading(home);
        if self.can_refresh_hints {
            self.request::<InlayHintRefreshRequest>(());
        }
    }

    fn update_offloading(&mut self, home: Home) {
        let Some(summary) = self.summary(home) else { return };
        let offloading = self.project.offloading(summary.source).unwrap_or_default();
        self.documents.entry(home).and_modify(|open| open.offloading = Some((summary, offloading)));
        self.publish(home);
    }

    pub fn inlay_hints(&mut self, parameters: InlayHintParams) -> Answer<Option<Vec<InlayHint>>> {
        let Some(home) = self.home(&parameters.text_document.uri) else { return Ok(None) };
        // A client asks after each key. One that can be told to ask again gets its hints in a pause.
        if self.lacks_offloading(home) && !self.can_refresh_hints {
            self.update_offloading(home);
        }
        let summary = self.summary(home);
        let known = self.documents.get(&home).and_then(|open| open.offloading.as_ref());
        let current =
            known.filter(|(basis, _)| summary.as_ref().is_some_and(|now| Rc::ptr_eq(basis, now)));
        let asked = parameters.range.start.line..=parameters.range.end.line;
        let mut by_line: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
        for (place, note) in current.into_iter().flat_map(|(_, offloading)| &offloading.notes) {
            if place.file == home && asked.contains(&place.start.line) {
                by_line.entry(place.start.line).or_default().push(note);
            }
        }
        let text = self.text(home);
        let hint = |(line, notes): (u32, Vec<&str>)| InlayHint {
            position: text.position(text.end_of_line(line)),
            label: InlayHintLabel::String(notes.join("; ").replace('`', "")),
            padding_left: Some(true),
            kind: None,
            text_edits: None,
            tooltip: None,
            padding_right: None,
            data: None,
        };
        Ok(Some(by_line.into_iter().map(hint).collect()))
    }
}
