//! CUDA Fortran's attributes, and its calls with chevrons.

use crate::ast::*;
use crate::cursor::{Cursor, Parsed};

/// Textures are read through the same cache as any data that a kernel does not write.
const MEMORIES: &[(&str, Memory)] = &[
    ("constant", Memory::Constant),
    ("device", Memory::Device),
    ("managed", Memory::Managed),
    ("pinned", Memory::Pinned),
    ("shared", Memory::Shared),
    ("texture", Memory::Device),
    ("unified", Memory::Managed),
];

impl Cursor<'_> {
    pub(super) fn memory_attribute(&mut self) -> Option<Memory> {
        if self.cuda { self.keyword_in(MEMORIES) } else { None }
    }

    /// The start of `attributes(device) :: a`.
    pub(super) fn cuda_attribute_statement(&mut self) -> Parsed<Option<AttrKind>> {
        if !self.cuda || !self.keyword("attributes") {
            return Ok(None);
        }
        self.parens(|c| match c.keyword("value") {
            true => Ok(Some(AttrKind::Value)),
            false => {
                let memory =
                    c.expect_keyword(MEMORIES, "an attribute of data, such as `device`")?;
                Ok(Some(AttrKind::Memory(memory)))
            }
        })
    }

    /// Says whether one stood here.
    pub(super) fn cuda_prefix(&mut self, prefix: &mut CudaPrefix) -> Parsed<bool> {
        if !self.cuda {
            return Ok(false);
        }
        if self.keyword("attributes") {
            prefix.attributes.extend(self.paren_list(Self::name)?);
        } else if self.keyword("launch_bounds") {
            prefix.launch_bounds = self.paren_list(Self::expr)?;
        } else if self.keyword("cluster_dims") {
            prefix.cluster_dims = self.paren_list(Self::expr)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// After the name of a kernel, which stands at `start`.
    pub(super) fn launch(&mut self, callee: Expr, start: usize) -> Parsed<StmtKind> {
        let clauses = self.chevrons(|c| Ok(vec![c.clause_item()?]))?;
        let args = if self.peek() == b'(' { self.args()? } else { Vec::new() };
        let span = self.span_from(start);
        let call = Stmt { label: None, kind: StmtKind::Call { callee, args }, span };
        let launch = Directive::new(Model::Cuda, vec![Leaf::Launch], span);
        Ok(StmtKind::Directive(Box::new(Directive { clauses, body: vec![call], ..launch })))
    }

    /// `<<<grid, block [, bytes] [, stream]>>>`. `extents` reads each of the first two.
    pub fn chevrons(
        &mut self,
        extents: fn(&mut Self) -> Parsed<Vec<ClauseArg>>,
    ) -> Parsed<Vec<Clause>> {
        use ClauseKind::{Block, Grid, Shared, Stream};
        self.expect("<<<")?;
        let mut clauses = Vec::new();
        for mut kind in [Grid, Block, Shared, Stream] {
            match kind {
                Grid => {}
                Block => self.expect(",")?,
                _ if !self.eat(",") => break,
                _ if self.eat_specifier("stream") => kind = Stream,
                _ => {}
            }
            let start = self.at;
            let args = match kind {
                Grid | Block => extents(self)?,
                _ => vec![ClauseArg::Expr(self.expr()?)],
            };
            clauses.push(Clause { kind, modifiers: Vec::new(), args, span: self.span_from(start) });
            if kind == Stream {
                break;
            }
        }
        self.expect(">>>")?;
        Ok(clauses)
    }
}
