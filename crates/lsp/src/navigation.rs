//! Definitions, references and renaming.

use crate::server::{Answer, Server};
use ferrotran_project::{Found, Keys, Place, Summary, Survey};
use ferrotran_sema::service::{Declaration, Mention, SymbolKey, Usage};
use lsp_types::*;
use std::collections::BTreeSet;
use std::rc::Rc;

/// So many of the lines that a renaming could not judge are named to the user.
const DOUBTFUL_LINES_SHOWN: usize = 5;

/// What stands under the cursor.
pub(crate) struct Word {
    pub summary: Rc<Summary>,
    pub mentions: Vec<Mention<Place>>,
}

impl Word {
    pub fn place(&self) -> Place {
        self.mentions[0].place
    }

    fn keys_where(&self, test: impl Fn(Usage) -> bool) -> Vec<&SymbolKey> {
        let mentions = self.mentions.iter().filter(|mention| test(mention.usage));
        let mut keys: Vec<&SymbolKey> = mentions.map(|mention| self.summary.key(mention)).collect();
        keys.dedup();
        keys
    }

    /// What it names; or for an operator, what it calls.
    pub fn named(&self) -> Vec<&SymbolKey> {
        let named = self.keys_where(|usage| usage != Usage::Reached);
        if named.is_empty() { self.reached() } else { named }
    }

    /// The specific procedure, if it calls one by another name.
    pub fn reached(&self) -> Vec<&SymbolKey> {
        self.keys_where(|usage| usage == Usage::Reached)
    }

    fn keys(&self) -> Keys {
        self.named().into_iter().cloned().collect()
    }
}

impl Server<'_> {
    pub fn word(&self, at: &TextDocumentPositionParams) -> Option<Word> {
        let (file, point) = self.point(at)?;
        let summary = self.summary(file)?;
        let mentions = summary.mentions_at(file, point);
        (!mentions.is_empty()).then_some(Word { summary, mentions })
    }

    pub fn declarations(
        &self,
        word: &Word,
        keys: Vec<&SymbolKey>,
    ) -> Vec<Found<Declaration<Place>>> {
        keys.into_iter().flat_map(|key| self.project.declarations(&word.summary, key)).collect()
    }

    /// Those of the specific procedure that it calls, or else of what it names.
    pub fn definitions(&self, word: &Word) -> Vec<Found<Declaration<Place>>> {
        let mut found = self.declarations(word, word.reached());
        if found.is_empty() {
            found = self.declarations(word, word.named());
        }
        if found.iter().any(Found::is_definition) {
            found.retain(Found::is_definition);
        }
        found
    }

    fn locations(&self, places: impl IntoIterator<Item = Place>) -> Vec<Location> {
        BTreeSet::from_iter(places).into_iter().map(|place| self.location(place)).collect()
    }

    fn targets(&self, found: Vec<Found<Declaration<Place>>>) -> GotoDefinitionResponse {
        self.locations(found.into_iter().map(|declaration| declaration.item.place)).into()
    }

    pub fn definition(
        &self,
        parameters: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let word = self.word(&parameters.text_document_position_params);
        Ok(word.map(|word| self.targets(self.definitions(&word))))
    }

    /// Goes to a generic, a binding or an interface body, where `definition` goes to the procedure.
    pub fn declaration(
        &self,
        parameters: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let Some(word) = self.word(&parameters.text_document_position_params) else {
            return Ok(None);
        };
        let mut found = self.declarations(&word, word.named());
        let is_interface =
            |found: &Found<Declaration<Place>>| found.is_procedure() && found.item.is_interface;
        if found.iter().any(is_interface) {
            found.retain(is_interface);
        } else if found.iter().any(Found::is_definition) {
            found.retain(Found::is_definition);
        }
        Ok(Some(self.targets(found)))
    }

    pub fn implementation(
        &self,
        parameters: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let Some(word) = self.word(&parameters.text_document_position_params) else {
            return Ok(None);
        };
        let survey = self.project.survey();
        let mut found = survey.declarations(&survey.implementations(word.keys()));
        found.retain(Found::is_definition);
        Ok(Some(self.targets(if found.is_empty() { self.definitions(&word) } else { found })))
    }

    pub fn references(&self, parameters: ReferenceParams) -> Answer<Option<Vec<Location>>> {
        let Some(word) = self.word(&parameters.text_document_position) else { return Ok(None) };
        let survey = self.project.survey();
        let keys = survey.family(word.keys());
        let mut places =
            BTreeSet::from_iter(survey.mentions(&keys).iter().map(|found| found.item.place));
        if !parameters.context.include_declaration {
            for declaration in survey.declarations(&keys) {
                places.remove(&declaration.item.place);
            }
        }
        Ok(Some(self.locations(places)))
    }

    pub fn highlights(
        &self,
        parameters: DocumentHighlightParams,
    ) -> Answer<Option<Vec<DocumentHighlight>>> {
        let Some(word) = self.word(&parameters.text_document_position_params) else {
            return Ok(None);
        };
        let mentions = Survey::new(vec![word.summary.clone()]).mentions(&word.keys());
        let places = mentions.iter().map(|found| found.item.place);
        let here = self.locations(places.filter(|place| place.file == word.place().file));
        Ok(Some(
            here.into_iter().map(|at| DocumentHighlight { range: at.range, kind: None }).collect(),
        ))
    }

    pub fn prepare_rename(
        &self,
        at: TextDocumentPositionParams,
    ) -> Answer<Option<PrepareRenameResponse>> {
        let Some((file, point)) = self.point(&at) else { return Ok(None) };
        let (place, _) = self.project.name_to_change(file, point)?;
        Ok(Some(PrepareRenameResponse::Range(self.range(place))))
    }

    pub fn rename(&self, parameters: RenameParams) -> Answer<Option<WorkspaceEdit>> {
        let Some((file, point)) = self.point(&parameters.text_document_position) else {
            return Ok(None);
        };
        let renaming = self.project.rename(file, point, &parameters.new_name)?;
        let is_fetched =
            |(place, _): &&(Place, String)| self.folders.is_fetched(&self.project.path(place.file));
        if let Some((place, _)) = renaming.edits.iter().find(is_fetched) {
            return Err(format!(
                "this would change {}, which fpm has fetched",
                self.project.show(*place)
            ));
        }
        if !renaming.doubtful_lines.is_empty() {
            let lines =
                renaming.doubtful_lines.iter().take(DOUBTFUL_LINES_SHOWN).map(|&(file, line)| {
                    let point = ferrotran_project::Point { line, column: 0 };
                    self.project.show(Place { file, start: point, end: point })
                });
            self.warn(format!(
                "the old name stays on {} lines that are switched off or not understood: {}",
                renaming.doubtful_lines.len(),
                Vec::from_iter(lines).join(", ")
            ));
        }
        Ok(Some(self.workspace_edit(&renaming.edits)))
    }
}
