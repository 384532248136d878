//! The calls that reach a procedure through a generic name, an operator or a binding.

use crate::index::Index;
use crate::{Match, Source};
use ferrotran_sema::Options;
use ferrotran_sema::program::{Body, Node, Program, Stmt};
use ferrotran_source::SourceMap;

fn calls_in(program: &Program, body: &Body, name: &str, matches: &mut Vec<Match>) {
    let unit = &program.procedures[body.procedure].name;
    Stmt::walk_all(&body.statements, &mut |node| {
        let span = match node {
            Node::Expr(expr) => expr.span,
            Node::Stmt(statement) => statement.span,
            _ => return,
        };
        if node.as_call().is_some_and(|call| program.procedures[call.interface].name == name) {
            matches.push(Match { span, unit: unit.clone(), role: None });
        }
    });
    body.internals.iter().for_each(|inner| calls_in(program, inner, name, matches));
}

pub fn calls(
    index: &Index,
    sources: &[Source],
    name: &str,
    map: &mut SourceMap,
    options: &Options,
) -> std::io::Result<Vec<Match>> {
    let mut matches = Vec::new();
    if !index.specifics.contains(name) {
        return Ok(matches);
    }
    let ordered = index.build_order(sources.len()).into_iter().map(|file| &sources[file]);
    for source in ordered.filter(|source| !source.has_errors) {
        let analysis = ferrotran_sema::analyse(&source.tree, map, options);
        for (file, contents) in &analysis.module_files {
            std::fs::write(options.module_paths[0].join(file), contents)?;
        }
        let program = &analysis.program;
        program.bodies.iter().for_each(|body| calls_in(program, body, name, &mut matches));
    }
    Ok(matches)
}
