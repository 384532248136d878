//! Completion and signature help.

use crate::documentation::markdown;
use crate::server::{Answer, Server};
use crate::statement::{OpenCall, Unfinished, UseStatement};
use ferrotran_project::{Home, Point};
use ferrotran_sema::service::{Candidate, Inspection, Role, Signature};
use ferrotran_source::Span;
use lsp_types::*;
use rustc_hash::FxHashMap;

const STATEMENT_KEYWORDS: &str = "allocate associate block call case character class close common \
    complex contains continue cycle deallocate dimension do else end enum error exit external forall \
    function if implicit import inquire integer interface logical module namelist nullify open \
    parameter print private procedure program public read real return rewind save select stop \
    submodule subroutine type use where write";

fn kind_of(role: Role) -> CompletionItemKind {
    match role {
        Role::Function | Role::Subroutine | Role::IntrinsicProcedure => {
            CompletionItemKind::FUNCTION
        }
        Role::Generic => CompletionItemKind::INTERFACE,
        Role::Binding => CompletionItemKind::METHOD,
        Role::Component => CompletionItemKind::FIELD,
        Role::Type => CompletionItemKind::STRUCT,
        Role::Parameter => CompletionItemKind::CONSTANT,
        Role::Module => CompletionItemKind::MODULE,
        _ => CompletionItemKind::VARIABLE,
    }
}

/// Items of a lower rank come first.
fn item(
    label: String,
    kind: CompletionItemKind,
    detail: Option<String>,
    rank: u8,
) -> CompletionItem {
    let sort_text = Some(format!("{rank}{label}"));
    CompletionItem { label, kind: Some(kind), detail, sort_text, ..CompletionItem::default() }
}

fn items(candidates: Vec<Candidate>) -> Vec<CompletionItem> {
    let of = |Candidate { name, role, detail }| {
        item(name, kind_of(role), detail, if role == Role::IntrinsicProcedure { 2 } else { 1 })
    };
    candidates.into_iter().map(of).collect()
}

/// The keywords that the argument at the cursor could have.
fn argument_keywords(signatures: Vec<Signature>, call: &OpenCall) -> Vec<CompletionItem> {
    let mut found: Vec<CompletionItem> = Vec::new();
    let positional = call.position - call.keywords.len();
    for parameter in
        signatures.into_iter().flat_map(|form| form.parameters.into_iter().skip(positional))
    {
        let label = format!("{}=", parameter.name);
        if !call.keywords.contains(&parameter.name)
            && found.iter().all(|known| known.label != label)
        {
            found.push(item(label, CompletionItemKind::PROPERTY, Some(parameter.declaration), 0));
        }
    }
    found
}

fn completions(typed: &Unfinished, inspection: &mut Inspection, at: Span) -> Vec<CompletionItem> {
    // The client narrows the list down itself, and may forgive a slip after the first letter.
    let prefix = typed.word().get(..1).unwrap_or_default();
    if let Some(UseStatement::Lists { module }) = typed.as_use() {
        return items(inspection.public_names(module, prefix));
    } else if let Some(parent) = typed.parent() {
        return items(inspection.members(at, &parent));
    }
    let mut found = items(inspection.visible_names(at, prefix));
    if let Some(call) = typed.open_calls().first().filter(|_| typed.starts_argument()) {
        found.extend(argument_keywords(inspection.signatures(at, &call.callee), call));
    } else if typed.is_first_word() {
        let keywords = STATEMENT_KEYWORDS.split(' ').filter(|keyword| keyword.starts_with(prefix));
        found.extend(
            keywords.map(|keyword| item(keyword.into(), CompletionItemKind::KEYWORD, None, 1)),
        );
    }
    found
}

/// The position of the dummy that takes the argument at the cursor.
fn active_parameter(signature: &Signature, call: &OpenCall) -> Option<usize> {
    let position_of =
        |keyword: &String| signature.parameters.iter().position(|each| each.name == *keyword);
    call.keywords.iter().try_for_each(|keyword| position_of(keyword).map(drop))?;
    match &call.keyword {
        Some(keyword) => position_of(keyword),
        None => (call.position < signature.parameters.len()).then_some(call.position),
    }
}

impl Server<'_> {
    fn typed_at(&self, at: &TextDocumentPositionParams) -> Option<(Home, Point, Unfinished)> {
        let (file, point) = self.point(at)?;
        let options = self.project.source_options(self.project.source_for(file)?)?;
        Some((file, point, Unfinished::before_cursor(self.text(file).before(point), &options)?))
    }

    pub fn completion(&self, parameters: CompletionParams) -> Answer<Option<CompletionResponse>> {
        let Some((file, point, typed)) = self.typed_at(&parameters.text_document_position) else {
            return Ok(None);
        };
        let mut found = if let Some(UseStatement::LacksModule) = typed.as_use() {
            let mut modules: Vec<String> = self.project.module_names().map(String::from).collect();
            modules.extend(Inspection::intrinsic_modules().map(String::from));
            modules.extend(self.folders.installed_modules());
            modules.sort();
            modules.dedup();
            modules
                .into_iter()
                .map(|name| item(name, CompletionItemKind::MODULE, None, 1))
                .collect()
        } else {
            let found =
                self.project.ask(file, point, |inspection, at| completions(&typed, inspection, at));
            found.unwrap_or_default()
        };
        self.restore_case(file, &mut found);
        Ok(Some(found.into()))
    }

    /// Sema has names in lower case. One that the file's code has already is offered as it is there.
    fn restore_case(&self, file: Home, items: &mut [CompletionItem]) {
        let Some(summary) = self.summary(file) else { return };
        let mut first_places = FxHashMap::default();
        for mention in &summary.index.mentions {
            first_places.entry(&*summary.key(mention).name).or_insert(mention.place);
        }
        for item in items {
            if let Some(&place) = first_places.get(&*item.label) {
                item.label = self.text(place.file).spelling(place, &item.label);
            }
        }
    }

    pub fn signature_help(&self, parameters: SignatureHelpParams) -> Answer<Option<SignatureHelp>> {
        let Some((file, point, typed)) = self.typed_at(&parameters.text_document_position_params)
        else {
            return Ok(None);
        };
        // The innermost parentheses may be those of a subscript.
        let found = self.project.ask(file, point, |inspection, at| {
            let mut calls = typed
                .open_calls()
                .into_iter()
                .map(|call| (inspection.signatures(at, &call.callee), call));
            calls.find(|(signatures, _)| !signatures.is_empty())
        });
        let Some((signatures, call)) = found.flatten() else { return Ok(None) };
        let active =
            signatures.iter().position(|each| active_parameter(each, &call).is_some()).unwrap_or(0);
        let signatures: Vec<_> =
            signatures.iter().map(|each| self.signature(file, each, &call)).collect();
        let active_parameter = signatures[active].active_parameter;
        Ok(Some(SignatureHelp {
            signatures,
            active_signature: Some(active as u32),
            active_parameter,
        }))
    }

    fn signature(
        &self,
        file: Home,
        signature: &Signature,
        call: &OpenCall,
    ) -> SignatureInformation {
        let summary = self.summary(file);
        let comment = |key: &Option<_>| {
            let known = summary.as_ref().zip(key.as_ref());
            known.map(|(summary, key)| self.comment_for(summary, key)).unwrap_or_default()
        };
        let mut start = signature.name.len() + "(".len();
        let mut parameters = Vec::new();
        for parameter in &signature.parameters {
            let end = start + parameter.label().len();
            let documentation = markdown(&parameter.declaration, &comment(&parameter.symbol));
            parameters.push(ParameterInformation {
                label: ParameterLabel::LabelOffsets([start as u32, end as u32]),
                documentation: Some(Documentation::MarkupContent(documentation)),
            });
            start = end + ", ".len();
        }
        let own_comment = Some(comment(&signature.procedure)).filter(|comment| !comment.is_empty());
        SignatureInformation {
            label: signature.label(),
            documentation: own_comment.map(Documentation::String),
            active_parameter: Some(
                active_parameter(signature, call).unwrap_or(parameters.len()) as u32
            ),
            parameters: Some(parameters),
        }
    }
}
