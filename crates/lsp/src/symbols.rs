//! The outline of a document, and the search for a declaration by its name.

use crate::server::{Answer, Server};
use ferrotran_project::{Place, Summary};
use ferrotran_sema::service::{Declaration, Role};
use lsp_types::*;

/// A client asks again as the query grows.
const MOST_MATCHES: usize = 500;

pub(crate) fn kind_of(role: Role) -> SymbolKind {
    match role {
        Role::Module | Role::Submodule | Role::Program | Role::BlockData => SymbolKind::MODULE,
        Role::Function | Role::Subroutine | Role::Entry | Role::Procedure => SymbolKind::FUNCTION,
        Role::ExternalProcedure | Role::IntrinsicProcedure => SymbolKind::FUNCTION,
        Role::Type => SymbolKind::STRUCT,
        Role::Component => SymbolKind::FIELD,
        Role::Binding => SymbolKind::METHOD,
        Role::Generic => SymbolKind::INTERFACE,
        Role::Parameter => SymbolKind::CONSTANT,
        Role::Enumerator => SymbolKind::ENUM_MEMBER,
        Role::CommonBlock | Role::Namelist => SymbolKind::NAMESPACE,
        _ => SymbolKind::VARIABLE,
    }
}

/// Local variables would crowd out the rest.
fn is_listed(declaration: &Declaration<Place>) -> bool {
    use Role::*;
    !matches!(
        declaration.role,
        Argument
            | AssociateName
            | CommonVariable
            | Construct
            | ExternalProcedure
            | IntrinsicProcedure
            | Local
            | Result
    )
}

/// All that belongs to a declaration in an outline.
pub(crate) fn extent_of(declaration: &Declaration<Place>) -> Place {
    let Declaration { place, extent, statement, .. } = *declaration;
    let holds_name =
        extent.file == place.file && extent.start <= place.start && place.end <= extent.end;
    if holds_name && extent != statement { extent } else { place }
}

/// Whether the letters of the query occur in the name, in order.
fn is_abbreviation(query: &str, name: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

impl Server<'_> {
    pub fn spelling(&self, summary: &Summary, declaration: &Declaration<Place>) -> String {
        let name = &summary.index.key(declaration.symbol).name;
        self.text(declaration.place.file).spelling(declaration.place, name)
    }

    pub fn document_symbols(
        &self,
        parameters: DocumentSymbolParams,
    ) -> Answer<Option<DocumentSymbolResponse>> {
        let Some(file) = self.home(&parameters.text_document.uri) else { return Ok(None) };
        let Some(summary) = self.summary(file) else { return Ok(None) };
        let all = summary.index.declarations.iter();
        let mut listed: Vec<_> =
            all.filter(|each| each.place.file == file && is_listed(each)).collect();
        // A type with no name stands in for one whose first line is half typed.
        listed.retain(|declaration| !summary.index.key(declaration.symbol).name.is_empty());
        listed.sort_by_key(|declaration| (extent_of(declaration).start, declaration.place));
        listed.dedup_by_key(|declaration| declaration.place);
        let mut outline: Vec<DocumentSymbol> = Vec::new();
        for declaration in listed {
            #[expect(deprecated, reason = "the protocol's structure still has the field")]
            let symbol = DocumentSymbol {
                name: self.spelling(&summary, declaration),
                detail: Some(declaration.role.name().into()),
                kind: kind_of(declaration.role),
                range: self.range(extent_of(declaration)),
                selection_range: self.range(declaration.place),
                children: None,
                tags: None,
                deprecated: None,
            };
            nest(&mut outline, symbol);
        }
        Ok(Some(DocumentSymbolResponse::Nested(outline)))
    }

    pub fn workspace_symbols(
        &self,
        parameters: WorkspaceSymbolParams,
    ) -> Answer<Option<WorkspaceSymbolResponse>> {
        let query = parameters.query.to_ascii_lowercase();
        let survey = self.project.survey();
        let mut matches = Vec::new();
        for summary in &survey.summaries {
            for declaration in summary.index.declarations.iter().filter(|each| is_listed(each)) {
                let name = &summary.index.key(declaration.symbol).name;
                if !name.is_empty() && is_abbreviation(&query, name) {
                    let rank = (!name.starts_with(&query), !name.contains(&query), name.len());
                    matches.push((rank, declaration, summary));
                }
            }
        }
        matches.sort_by_key(|(rank, declaration, _)| (*rank, declaration.place));
        matches.dedup_by_key(|(_, declaration, _)| declaration.place);
        let symbols = matches.into_iter().take(MOST_MATCHES).map(|(_, declaration, summary)| {
            let is_outermost = declaration.unit == declaration.symbol;
            WorkspaceSymbol {
                name: self.spelling(summary, declaration),
                kind: kind_of(declaration.role),
                container_name: (!is_outermost)
                    .then(|| summary.index.key(declaration.unit).name.to_string()),
                location: OneOf::Left(self.location(declaration.place)),
                tags: None,
                data: None,
            }
        });
        Ok(Some(WorkspaceSymbolResponse::Nested(symbols.collect())))
    }
}

/// Symbols come in the order of their starts.
fn nest(siblings: &mut Vec<DocumentSymbol>, symbol: DocumentSymbol) {
    match siblings.last_mut() {
        Some(last) if symbol.range.end <= last.range.end => {
            nest(last.children.get_or_insert_default(), symbol)
        }
        _ => siblings.push(symbol),
    }
}
