//! Finds the declarations of a name and the lines that mention it, in sources that are not built.
//!
//! `index` lists each scope's names from the syntax tree alone, so a file with errors still yields
//! all that parses. Only which specific a generic call means takes types; `generics` asks sema.

mod generics;
mod index;
mod walk;

use ferrotran_source::{SourceMap, Span};
use ferrotran_syntax::ast;
use index::Index;

/// A parsed file.
pub struct Source {
    pub tree: ast::File,
    pub has_errors: bool,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub span: Span,
    /// The innermost program unit or procedure around it.
    pub unit: String,
    /// Present for a declaration.
    pub role: Option<&'static str>,
}

pub fn declarations(sources: &[Source], name: &str) -> Vec<Match> {
    Index::of(sources).declarations(name)
}

/// Declarations come first. Module files that are made on the way go to the first of sema's paths.
pub fn references(
    sources: &[Source],
    name: &str,
    map: &mut SourceMap,
    options: &ferrotran_sema::Options,
) -> std::io::Result<Vec<Match>> {
    let index = Index::of(sources);
    let mut matches = [index.declarations(name), index.mentions(name, map)].concat();
    matches.extend(generics::calls(&index, sources, name, map, options)?);
    Ok(matches)
}
