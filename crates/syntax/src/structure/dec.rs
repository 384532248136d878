//! DEC's STRUCTURE, UNION, MAP and RECORD, as SEQUENCE types and declarations of them.
//!
//! A variable may share a structure's name, so the type is called `/name/`, as it is written.

use super::{Open, Parser};
use crate::ast::*;
use crate::cursor::{Cursor, Parsed};
use crate::statement::Construct;
use ferrotran_source::Span;

/// What stands for the name of a component that only takes up room.
pub(crate) const FILL: &str = "%fill";

fn type_name(name: Name) -> Name {
    Name { text: format!("/{}/", name.text), span: name.span }
}

fn type_spec(name: Name) -> TypeSpec {
    TypeSpec { span: name.span, kind: TypeSpecKind::Type { name, params: Vec::new() } }
}

fn push_spec(block: &mut Block, spec: Spec, span: Span) {
    block.push(Stmt { label: None, kind: StmtKind::Spec(Box::new(spec)), span });
}

impl Cursor<'_> {
    fn starts_with_keyword(&self, keyword: &str) -> bool {
        !self.at_assignment()
            && self.ahead(|c| c.keyword(keyword) && !matches!(c.peek(), b':' | b'('))
    }

    fn is_only(&self, keyword: &str) -> bool {
        self.ahead(|c| c.keyword(keyword) && c.at_end())
    }

    /// `record /a/ x, y(2), /b/ z`, as a type for each entity.
    fn record_statement(&mut self) -> Parsed<Vec<(TypeSpec, Entity)>> {
        self.expect("record")?;
        let mut structure = self.slashed_name()?;
        self.eat("::");
        self.list(|c| {
            if c.peek() == b'/' {
                structure = c.slashed_name()?;
            }
            Ok((type_spec(type_name(structure.clone())), c.shaped_name()?))
        })
    }

    /// Within another structure, it may have no name, and declares components of its own type.
    fn structure_statement(&mut self, outer: Option<&Name>) -> Parsed<(Name, Vec<Entity>)> {
        self.expect("structure")?;
        let Some(outer) = outer else { return Ok((type_name(self.slashed_name()?), Vec::new())) };
        let name = self.when(self.peek() == b'/', Self::slashed_name)?;
        let entities = self.list(Self::shaped_name)?;
        let Name { text: first, span } = &entities[0].name;
        let unnamed = || Name { text: format!("{}{first}/", outer.text), span: *span };
        Ok((name.map_or_else(unnamed, type_name), entities))
    }
}

impl Parser<'_> {
    /// Adds the STRUCTURE or RECORD that comes next, if one does.
    pub(super) fn dec_declaration(&mut self, block: &mut Block) -> bool {
        let Some(cursor) = self.cursor().filter(|cursor| cursor.dec_structures) else {
            return false;
        };
        if cursor.starts_with_keyword("structure") {
            self.dec_structure(None, cursor.statement_span(), block);
        } else if cursor.starts_with_keyword("record") {
            for (type_spec, entity) in self.take_with(|c| c.record_statement()).unwrap_or_default()
            {
                let entities = vec![entity];
                let declaration = Spec::Declaration { type_spec, attrs: Vec::new(), entities };
                push_spec(block, declaration, cursor.statement_span());
            }
        } else {
            return false;
        }
        true
    }

    /// Adds its type to `block`, after those that it nests. Gives what it declares within `outer`.
    fn dec_structure(&mut self, outer: Option<&Name>, span: Span, block: &mut Block) -> Components {
        let header = self.take_with(|c| c.structure_statement(outer));
        let (name, entities) = header.unwrap_or((Name { text: String::new(), span }, Vec::new()));
        let mut definition = TypeDef {
            name: name.clone(),
            attrs: Vec::new(),
            params: Vec::new(),
            sequence: true,
            private_components: false,
            components: Vec::new(),
            private_bindings: false,
            bindings: Vec::new(),
        };
        self.dec_members("end structure", span, &mut definition, block);
        let entities_within = definition.components.iter_mut().flat_map(|line| &mut line.entities);
        for (number, filler) in
            entities_within.filter(|entity| entity.name.text == FILL).enumerate()
        {
            filler.name.text += &number.to_string();
        }
        push_spec(block, Spec::Type(definition), span);
        Components { typing: Typing::Data(type_spec(name)), attrs: Vec::new(), entities }
    }

    /// Reads the inside of a STRUCTURE, UNION or MAP, and the statement `end`.
    fn dec_members(&mut self, end: &str, start: Span, definition: &mut TypeDef, block: &mut Block) {
        self.within(Open::Construct(Construct::Type), start, |p| {
            while let Some(cursor) = p.member() {
                if cursor.is_only(end) {
                    return p.advance();
                } else if cursor.text.starts_with(b"end") {
                    break;
                }
                p.dec_member(cursor, end == "end union", definition, block);
            }
            p.missing_end(start, &end.to_uppercase());
        });
    }

    fn dec_member(
        &mut self,
        next: Cursor,
        in_union: bool,
        definition: &mut TypeDef,
        block: &mut Block,
    ) {
        let span = next.statement_span();
        let line = |typing, entities| Components { typing, attrs: Vec::new(), entities };
        let mark = |mark| line(Typing::Union(mark), Vec::new());
        if in_union {
            if self.take_with(|c| c.expect_keyword(&[("map", ())], "MAP or END UNION")).is_some() {
                self.dec_members("end map", span, definition, block);
                definition.components.push(mark(UnionMark::EndOfMap));
            }
        } else if next.is_only("union") {
            self.advance();
            definition.components.push(mark(UnionMark::Start));
            self.dec_members("end union", span, definition, block);
            definition.components.push(mark(UnionMark::End));
        } else if next.starts_with_keyword("structure") {
            let nested = self.dec_structure(Some(&definition.name), span, block);
            definition.components.push(nested);
        } else if next.starts_with_keyword("record") {
            for (type_spec, entity) in self.take_with(|c| c.record_statement()).unwrap_or_default()
            {
                definition.components.push(line(Typing::Data(type_spec), vec![entity]));
            }
        } else {
            definition.components.extend(self.take_with(|c| match c.declaration()? {
                Some(Spec::Declaration { type_spec, attrs, entities }) => {
                    Ok(Components { typing: Typing::Data(type_spec), attrs, entities })
                }
                _ => c.expected("a component"),
            }));
        }
    }
}
