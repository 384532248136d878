//! Clauses and directive arguments that have a grammar of their own.

use super::clause::Operands;
use super::table::{DEPEND, Shape, Words};
use crate::ast::*;
use crate::cursor::{Cursor, Parsed, fail};

const DEFAULTMAP_BEHAVIOURS: Words =
    &["alloc", "to", "from", "tofrom", "firstprivate", "none", "default", "present"];
const DEFAULTMAP_CATEGORIES: Words = &["scalar", "aggregate", "allocatable", "pointer", "all"];
const SELECTOR_SETS: Words = &["construct", "device", "target_device", "implementation", "user"];

fn word(name: Name) -> Modifier {
    Modifier { name, args: Vec::new() }
}

impl Cursor<'_> {
    /// The parentheses that follow the names of some directives.
    pub(super) fn directive_args(&mut self, directive: &mut Directive) -> Parsed<()> {
        use Leaf::*;
        let [leaf] = directive.leaves[..] else { return Ok(()) };
        let required = matches!(
            leaf,
            Cache | DeclareMapper | DeclareReduction | DeclareVariant | Depobj | Threadprivate
        );
        let optional = matches!(
            leaf,
            Allocate | Critical | DeclareSimd | DeclareTarget | Flush | Routine | Wait
        );
        // The list of `flush` comes after its clause.
        if leaf == Flush && self.peek().is_ascii_lowercase() {
            let clause = self.clause(directive)?;
            directive.clauses.push(clause);
        }
        if !(required || optional && self.peek() == b'(') {
            return Ok(());
        }
        let mut out = Operands::default();
        self.parens(|c| match leaf {
            Critical | DeclareSimd | Routine => c.name_arg().map(|name| out.args.push(name)),
            Depobj => c.regular_clause(Shape::One(&[]), &mut out),
            Cache => c.regular_clause(Shape::List(&["readonly"]), &mut out),
            Wait => c.wait(&mut out),
            DeclareReduction => c.declare_reduction(&mut out),
            DeclareMapper => c.declare_mapper(&mut out),
            DeclareVariant => {
                out.args.push(c.name_arg()?);
                c.after(":", Self::name_arg).map(|variant| out.args.extend(variant))
            }
            _ => c.regular_clause(Shape::List(&[]), &mut out),
        })?;
        (directive.modifiers, directive.args) = (out.modifiers, out.args);
        Ok(())
    }

    pub(super) fn special_clause(
        &mut self,
        model: Model,
        kind: ClauseKind,
        out: &mut Operands,
    ) -> Parsed<()> {
        use ClauseKind::*;
        match kind {
            Reduction | InReduction | TaskReduction => {
                let has_modifier =
                    model == Model::OpenMp && self.ahead(|c| c.skip_name() && c.eat(","));
                if has_modifier {
                    out.modifiers.push(self.modifier(&["default", "inscan", "task"])?);
                    self.expect(",")?;
                }
                out.modifiers.push(word(self.reduction_identifier()?));
                self.expect(":")?;
                out.args = self.list(Self::clause_item)?;
            }
            If => {
                if self.has_ahead(b':') {
                    let start = self.at;
                    let leaves = self.directive_name(model)?;
                    let text = leaves.iter().map(|leaf| leaf.name()).collect::<Vec<_>>().join(" ");
                    out.modifiers.push(word(Name { text, span: self.span_from(start) }));
                    self.expect(":")?;
                }
                out.args.push(self.clause_expr()?);
            }
            Depend | Doacross => self.dependence(kind, out)?,
            Linear => self.linear(out)?,
            Aligned => {
                out.args = self.list(Self::clause_item)?;
                out.modifiers.extend(self.after(":", |c| c.implied_modifier("alignment"))?);
            }
            Allocate | NumTeams => {
                if kind == Allocate && self.at_modifier(&["allocator()", "align()"]) {
                    self.modifiers_before_colon(&["allocator()", "align()"], out)?;
                } else if self.has_ahead(b':') {
                    let name = if kind == Allocate { "allocator" } else { "lower" };
                    out.modifiers.push(self.implied_modifier(name)?);
                    self.expect(":")?;
                }
                let shape = if kind == Allocate { Shape::List(&[]) } else { Shape::One(&[]) };
                self.regular_clause(shape, out)?;
            }
            Defaultmap => {
                out.modifiers.push(self.modifier(DEFAULTMAP_BEHAVIOURS)?);
                out.modifiers.extend(self.after(":", |c| c.modifier(DEFAULTMAP_CATEGORIES))?);
            }
            AppendArgs => out.modifiers = self.list(|c| c.modifier(&["interop()"]))?,
            Initializer => out.args.push(self.combiner()?),
            Absent | Contains => {
                out.args = self.list(|c| {
                    let start = c.at;
                    let leaves = c.directive_name(model)?;
                    Ok(ClauseArg::Directive(Box::new(Directive::new(
                        model,
                        leaves,
                        c.span_from(start),
                    ))))
                })?;
            }
            Match => self.context_selector(out)?,
            When => {
                self.context_selector(out)?;
                self.expect(":")?;
                out.args.push(self.variant()?);
            }
            Otherwise => out.args.push(self.variant()?),
            Gang => {
                self.list(|c| c.gang_argument(out))?;
            }
            Vector | Worker => {
                self.eat(if kind == Vector { "length :" } else { "num :" });
                out.args.push(self.clause_expr()?);
            }
            Wait => self.wait(out)?,
            DeviceType if self.peek() == b'*' => {
                out.modifiers.push(word(self.take_as_name(self.at + 1)))
            }
            DeviceType => out.modifiers = self.list(|c| c.name().map(word))?,
            _ => unreachable!("the table gives `{}` a regular shape", kind.name()),
        }
        Ok(())
    }

    fn name_arg(&mut self) -> Parsed<ClauseArg> {
        self.name().map(Expr::from_name).map(ClauseArg::Expr)
    }

    /// A value, as the modifier `name` that the source need not spell.
    fn implied_modifier(&mut self, name: &str) -> Parsed<Modifier> {
        let start = self.at;
        let args = vec![if name == "static" { self.clause_item()? } else { self.clause_expr()? }];
        Ok(Modifier { name: Name { text: name.to_owned(), span: self.span_from(start) }, args })
    }

    fn dependence(&mut self, kind: ClauseKind, out: &mut Operands) -> Parsed<()> {
        if self.at_modifier(&["source"]) {
            out.modifiers.push(word(self.name()?));
            self.eat(":");
            self.eat("omp_cur_iteration");
            return Ok(());
        } else if !self.has_ahead(b':') {
            return self.expected("a dependence type and `:`");
        }
        self.regular_clause(
            Shape::List(if kind == ClauseKind::Depend { DEPEND } else { &["sink"] }),
            out,
        )
    }

    fn linear(&mut self, out: &mut Operands) -> Parsed<()> {
        const MODIFIERS: Words = &["val", "ref", "uval", "step()"];
        if self.at_modifier(&["val()", "ref()", "uval()"]) {
            out.modifiers.push(word(self.name()?));
            out.args = self.paren_list(Self::clause_item)?;
        } else {
            out.args = self.list(Self::clause_item)?;
        }
        if self.eat(":") {
            out.modifiers.extend(self.list(|c| match c.at_modifier(MODIFIERS) {
                true => c.modifier(MODIFIERS),
                false => c.implied_modifier("step"),
            })?);
        }
        Ok(())
    }

    fn gang_argument(&mut self, out: &mut Operands) -> Parsed<()> {
        if self.eat("static :") {
            out.modifiers.push(self.implied_modifier("static")?);
        } else if self.eat("dim :") {
            out.modifiers.push(self.implied_modifier("dim")?);
        } else {
            self.eat("num :");
            out.args.push(self.clause_expr()?);
        }
        Ok(())
    }

    /// `[devnum: n :] [queues:] list`
    fn wait(&mut self, out: &mut Operands) -> Parsed<()> {
        if self.eat("devnum :") {
            out.modifiers.push(self.implied_modifier("devnum")?);
            self.expect(":")?;
        }
        self.eat("queues :");
        out.args = self.list(Self::clause_expr)?;
        Ok(())
    }

    fn type_arg(&mut self) -> Parsed<ClauseArg> {
        let is_wrapped = self.ahead(|c| c.eat("type (") || c.eat("class ("));
        let type_spec = match self.when(is_wrapped, Self::declaration_type)?.flatten() {
            Some(type_spec) => type_spec,
            None => self.bare_type_spec()?,
        };
        Ok(ClauseArg::Type(Box::new(type_spec)))
    }

    /// An assignment, or a subroutine's name and arguments.
    fn combiner(&mut self) -> Parsed<ClauseArg> {
        let kind = if self.at_assignment() { Self::assignment } else { Self::call };
        Ok(ClauseArg::Stmt(Box::new(self.inner_statement(kind)?)))
    }

    fn declare_reduction(&mut self, out: &mut Operands) -> Parsed<()> {
        out.modifiers.push(word(self.reduction_identifier()?));
        self.expect(":")?;
        out.args = self.list(Self::type_arg)?;
        self.expect(":")?;
        out.args.push(self.combiner()?);
        Ok(())
    }

    fn declare_mapper(&mut self, out: &mut Operands) -> Parsed<()> {
        out.modifiers.extend(self.name_before(|c| c.eat(":") && c.peek() != b':').map(word));
        out.args.push(self.type_arg()?);
        self.expect("::")?;
        out.args.push(self.name_arg()?);
        Ok(())
    }

    /// `set={selector, ...}, ...`
    fn context_selector(&mut self, out: &mut Operands) -> Parsed<()> {
        let sets = self.list(|c| {
            let set = c.modifier(SELECTOR_SETS)?.name;
            c.expect("=")?;
            c.expect("{")?;
            let selectors = c.list(|c| c.selector(&set))?;
            c.expect("}")?;
            Ok(selectors)
        })?;
        out.args.extend(sets.into_iter().flatten().map(ClauseArg::Selector));
        Ok(())
    }

    fn selector(&mut self, set: &Name) -> Parsed<Selector> {
        let (name, mut score, mut properties) = (self.name()?, None, Vec::new());
        if self.eat("(") {
            if self.has_ahead(b':') {
                self.expect("score")?;
                score = Some(Box::new(self.paren_expr()?));
                self.expect(":")?;
            }
            while !self.eat(")") {
                properties.push(self.expr()?);
                self.eat(",");
            }
        }
        Ok(Selector { set: set.clone(), name, score, properties })
    }

    /// A directive inside a metadirective; none at all means `nothing`.
    fn variant(&mut self) -> Parsed<ClauseArg> {
        let start = self.at;
        let leaves = match self.peek() {
            b')' => vec![Leaf::Nothing],
            _ => self.directive_name(Model::OpenMp)?,
        };
        let mut variant = Directive::new(Model::OpenMp, leaves, self.span_from(start));
        if self.in_variant || variant.leaves == [Leaf::Metadirective] {
            return fail(variant.span, "a variant cannot hold further variants");
        }
        self.in_variant = true;
        self.directive_tail(&mut variant)?;
        self.in_variant = false;
        variant.span = self.span_from(start);
        Ok(ClauseArg::Directive(Box::new(variant)))
    }
}
