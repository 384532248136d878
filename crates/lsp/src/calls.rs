//! The call hierarchy. An item is known again by the place of its name.

use crate::server::{Answer, Server};
use crate::symbols::{extent_of, kind_of};
use ferrotran_project::{Found, Place};
use ferrotran_sema::service::{Declaration, Role, Usage};
use lsp_types::*;
use std::collections::{BTreeMap, BTreeSet};

type Procedure = Found<Declaration<Place>>;

fn can_call(found: &Procedure) -> bool {
    found.is_procedure() || found.item.role == Role::Program
}

impl Server<'_> {
    fn item(&self, found: &Procedure) -> CallHierarchyItem {
        CallHierarchyItem {
            name: self.spelling(&found.summary, &found.item),
            kind: kind_of(found.item.role),
            detail: Some(found.item.role.name().into()),
            uri: self.uri(found.item.place.file),
            range: self.range(extent_of(&found.item)),
            selection_range: self.range(found.item.place),
            tags: None,
            data: None,
        }
    }

    fn procedure_at(&self, at: &TextDocumentPositionParams) -> Option<Procedure> {
        self.definitions(&self.word(at)?).into_iter().find(can_call)
    }

    fn procedure_of(&self, item: CallHierarchyItem) -> Option<Procedure> {
        let document = TextDocumentIdentifier::new(item.uri);
        self.procedure_at(&TextDocumentPositionParams::new(document, item.selection_range.start))
    }

    fn ranges_in(&self, procedure: &Procedure, places: BTreeSet<Place>) -> Vec<Range> {
        let own = places.into_iter().filter(|place| place.file == procedure.item.place.file);
        own.map(|place| self.range(place)).collect()
    }

    pub fn prepare_call_hierarchy(
        &self,
        parameters: CallHierarchyPrepareParams,
    ) -> Answer<Option<Vec<CallHierarchyItem>>> {
        let found = self.procedure_at(&parameters.text_document_position_params);
        Ok(found.map(|found| vec![self.item(&found)]))
    }

    pub fn incoming_calls(
        &self,
        parameters: CallHierarchyIncomingCallsParams,
    ) -> Answer<Option<Vec<CallHierarchyIncomingCall>>> {
        let Some(callee) = self.procedure_of(parameters.item) else { return Ok(None) };
        let mut callers: BTreeMap<Place, (Procedure, BTreeSet<Place>)> = BTreeMap::new();
        for Found { summary, item: call } in self.project.survey().calls_of(callee.key().clone()) {
            let is_caller =
                |own: &&Declaration<Place>| own.symbol == call.unit && !own.is_interface;
            // A main program may have no PROGRAM statement, and then its call stands for it.
            let unnamed = Declaration {
                place: call.place,
                symbol: call.unit,
                unit: call.unit,
                role: Role::Program,
                statement: call.place,
                extent: call.place,
                is_interface: false,
                constraint: None,
            };
            let item =
                summary.index.declarations.iter().find(is_caller).copied().unwrap_or(unnamed);
            let caller =
                callers.entry(item.place).or_insert((Found { summary, item }, BTreeSet::new()));
            caller.1.insert(call.place);
        }
        let calls = callers.into_values().map(|(caller, places)| CallHierarchyIncomingCall {
            from: self.item(&caller),
            from_ranges: self.ranges_in(&caller, places),
        });
        Ok(Some(calls.collect()))
    }

    pub fn outgoing_calls(
        &self,
        parameters: CallHierarchyOutgoingCallsParams,
    ) -> Answer<Option<Vec<CallHierarchyOutgoingCall>>> {
        let Some(caller) = self.procedure_of(parameters.item) else { return Ok(None) };
        let index = &caller.summary.index;
        let mut called: BTreeMap<u32, BTreeSet<Place>> = BTreeMap::new();
        for call in &index.mentions {
            if call.unit == caller.item.symbol && call.usage != Usage::Named {
                called.entry(call.symbol).or_default().insert(call.place);
            }
        }
        let mut callees: BTreeMap<Place, (Procedure, BTreeSet<Place>)> = BTreeMap::new();
        for (symbol, places) in called {
            let declarations = self.project.declarations(&caller.summary, index.key(symbol));
            if let Some(callee) = declarations.into_iter().find(can_call) {
                callees
                    .entry(callee.item.place)
                    .or_insert((callee, BTreeSet::new()))
                    .1
                    .extend(places);
            }
        }
        let calls = callees.into_values().map(|(callee, places)| CallHierarchyOutgoingCall {
            to: self.item(&callee),
            from_ranges: self.ranges_in(&caller, places),
        });
        Ok(Some(calls.collect()))
    }
}
