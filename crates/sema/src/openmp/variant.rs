//! Context selectors, and what they choose: the variants of a metadirective or of a procedure.

use super::clauses::{all, find, is_name};
use crate::module::renumber;
use crate::prelude::*;
use crate::stmt::memory_order;
use ast::{ClauseArg, ClauseKind, Leaf};
use ferrotran_abi::target::{Host, gpu::GPU};
use serde::{Deserialize, Serialize};

/// The traits of a device, each with what it matches on the host and on a GPU.
fn device_traits(host: &Host) -> [(&'static str, [&'static [&'static str]; 2]); 3] {
    [
        ("kind", [&["any", "host", "cpu"], &["any", "nohost", "gpu"]]),
        ("arch", [host.openmp_architectures, GPU.openmp_architectures]),
        ("isa", [&[], &[]]),
    ]
}

/// The command line and the predefined macros are those of GNU's compiler.
const VENDORS: [&str; 2] = ["ferrotran", "gnu"];
/// `omp_initial_device`, which always names the host.
const INITIAL_DEVICE: i128 = -1;

/// A context selector, less what was settled where it stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Selector {
    constructs: Vec<String>,
    /// Positions in `device_traits`.
    device_traits: Vec<u32>,
    /// It cannot match on the host, and on a device.
    excluded: [bool; 2],
    score: u64,
    /// The number of its traits, which settles a tie.
    size: usize,
}

/// A clause of a metadirective, with what of its selector can be tested only at run time.
struct When<'a> {
    selector: Selector,
    condition: Option<Expr>,
    clause: &'a ast::Clause,
}

/// The one construct of the selector that stands for OpenACC's `bind`. No context has it.
const BIND: &str = "bind";

/// From `declare variant`, or `bind`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variant {
    pub procedure: ProcedureId,
    selector: Selector,
    /// The positions of the arguments that `dispatch` turns into device pointers.
    pub device_pointers: Vec<usize>,
}

renumber::without_ids!([bool; 2]);
renumber::structures! {
    Variant { procedure, selector, device_pointers }
    Selector { constructs, device_traits, excluded, score, size }
}

impl Selector {
    /// How well it matches inside these constructs, if it does.
    fn rank(&self, open: &[Leaf]) -> Option<(u64, usize)> {
        let weight = |position: usize| 1 << position.min(48);
        let mut score = self.score;
        let mut end = open.len();
        for name in self.constructs.iter().rev() {
            end = open[..end].iter().rposition(|leaf| leaf.name() == name)?;
            score += weight(end);
        }
        score += self
            .device_traits
            .iter()
            .map(|&position| weight(open.len() + position as usize))
            .sum::<u64>();
        (!self.excluded[usize::from(open.contains(&Leaf::Target))]).then_some((score, self.size))
    }
}

fn property_name(property: &ast::Expr) -> String {
    match &property.kind {
        ast::ExprKind::Name(name) => name.text.clone(),
        ast::ExprKind::String { value, .. } => String::from_utf8_lossy(value).to_lowercase(),
        _ => String::new(),
    }
}

impl<'a> Analyser<'a> {
    /// Also gives what can be tested only at run time.
    fn selector(&mut self, clause: &'a ast::Clause) -> Res<(Selector, Option<Expr>)> {
        let mut selector = Selector::default();
        let mut dynamic = None;
        let mut target = None;
        let mut target_fits = [true; 2];
        for arg in &clause.args {
            let ClauseArg::Selector(written) = arg else { continue };
            let set = written.set.text.as_str();
            let name = written.name.text.as_str();
            let properties: Vec<String> = written.properties.iter().map(property_name).collect();
            let are_among = |known: &[&str]| {
                properties.iter().all(|property| known.contains(&property.as_str()))
            };
            let traits = device_traits(self.options.host);
            let device_trait = traits.iter().position(|&(known, _)| known == name);
            let holds = match (set, name, &written.properties[..]) {
                // It asks for a version that takes vectors, and no such call is ever made.
                ("construct", "simd", [_, ..]) => [false; 2],
                ("construct", "target" | "teams" | "parallel" | "do" | "simd" | "dispatch", _) => {
                    selector.constructs.push(name.into());
                    [true; 2]
                }
                ("device", _, [_, ..]) if let Some(position) = device_trait => {
                    selector.device_traits.push(position as u32);
                    traits[position].1.map(are_among)
                }
                ("target_device", _, [_, ..]) if let Some(position) = device_trait => {
                    selector.device_traits.push(position as u32);
                    let holds = traits[position].1.map(are_among);
                    target_fits = [0, 1].map(|side| target_fits[side] && holds[side]);
                    [true; 2]
                }
                ("target_device", "device_num", [number]) => {
                    target = Some(self.scalar_integer(number, "a device number")?);
                    [true; 2]
                }
                ("implementation", "vendor", _) => [are_among(&VENDORS); 2],
                ("implementation", "atomic_default_mem_order", [_]) => {
                    [memory_order(&properties[0]) == Some(self.openmp.default_memory_order); 2]
                }
                ("implementation", ..) => [false; 2],
                ("user", "condition", [condition]) => {
                    let condition = self.scalar_logical(condition, "a condition")?;
                    let known = condition.as_integer();
                    dynamic = known.is_none().then_some(condition);
                    [known != Some(0); 2]
                }
                _ => {
                    bail!(
                        self,
                        written.name.span,
                        "`{name}` is not a selector of `{set}` in this form"
                    )
                }
            };
            selector.excluded = [0, 1].map(|side| selector.excluded[side] || !holds[side]);
            selector.size += 1;
            if let Some(score) = &written.score {
                let Ok(value) = u32::try_from(self.constant_integer(score)?) else {
                    bail!(self, score.span, "a score must be between 0 and {}", u32::MAX);
                };
                selector.score += u64::from(value);
            }
        }
        if target_fits == [false; 2] {
            selector.excluded = [true; 2];
        } else if target_fits != [true; 2] {
            let is_host = self.is_host_device(target, clause.span)?;
            let fits =
                if target_fits[0] { is_host } else { self.logical_not(is_host, clause.span)? };
            dynamic = Some(match dynamic {
                Some(condition) => self.operation(BinaryOp::And, condition, fits, clause.span)?,
                None => fits,
            });
        }
        Ok((selector, dynamic))
    }

    /// Of the default device, if none is given.
    fn is_host_device(&mut self, device: Option<Expr>, span: Span) -> Res<Expr> {
        let mut query = |name| self.library_function(name, Vec::new(), span);
        let device = device.map_or_else(|| query("omp_get_default_device"), Ok)?;
        let names = [query("omp_get_initial_device")?, self.integer(INITIAL_DEVICE, span)];
        let [first, second] = names.map(|name| {
            self.operation(BinaryOp::Compare(Comparison::Equal), device.clone(), name, span)
        });
        self.operation(BinaryOp::Or, first?, second?, span)
    }

    /// The leaves around the current statement, from the innermost `target` if there is one.
    fn construct_context(&self) -> Vec<Leaf> {
        match &self.offload.leaves[..] {
            [] => self.openmp.open_directives.iter().map(|open| open.leaf).collect(),
            leaves => leaves.to_vec(),
        }
    }

    /// The same, in the version of the current procedure that a device runs.
    fn device_context(&self) -> Vec<Leaf> {
        let mut context = self.construct_context();
        if !context.contains(&Leaf::Target) {
            context.insert(0, Leaf::Target);
        }
        context
    }

    /// A device routine has one text for the host and for devices, so it asks where it runs.
    pub(super) fn metadirective(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let mut selectors = Vec::new();
        for clause in all(directive, ClauseKind::When) {
            let (selector, condition) = self.selector(clause)?;
            selectors.push(When { selector, condition, clause });
        }
        let here = self.construct_context();
        let on_device = self.device_context();
        let differs = |when: &When| {
            when.selector.rank(&here).is_some() != when.selector.rank(&on_device).is_some()
        };
        let is_divided = self.is_marked_routine() && selectors.iter().any(differs);
        let chosen = self.choose_variant(directive, &selectors, &here)?;
        if !is_divided {
            return Ok(chosen);
        }
        let span = directive.span;
        let for_device = self.choose_variant(directive, &selectors, &on_device)?;
        let is_host = self.library_function("omp_is_initial_device", Vec::new(), span)?;
        Ok(self.choice(
            vec![(is_host, vec![Stmt { kind: chosen, span }])],
            vec![Stmt { kind: for_device, span }],
        ))
    }

    /// Variants whose conditions are known only at run time become the arms of an IF.
    fn choose_variant(
        &mut self,
        directive: &'a ast::Directive,
        selectors: &[When<'a>],
        context: &[Leaf],
    ) -> Res<StmtKind> {
        let ranked = |when: &When<'a>| {
            Some((when.selector.rank(context)?, when.condition.clone(), when.clause))
        };
        let mut candidates: Vec<_> = selectors.iter().filter_map(ranked).collect();
        candidates.sort_by_key(|&(rank, ..)| std::cmp::Reverse(rank));
        let mut arms = Vec::new();
        let mut last = find(directive, ClauseKind::Otherwise);
        for (_, condition, clause) in candidates {
            let Some(condition) = condition else {
                last = Some(clause);
                break;
            };
            arms.push((condition, self.chosen_variant(directive, Some(clause))?));
        }
        let otherwise = self.chosen_variant(directive, last)?;
        Ok(self.choice(arms, otherwise))
    }

    pub(super) fn choice(
        &mut self,
        arms: Vec<(Expr, Vec<Stmt>)>,
        mut otherwise: Vec<Stmt>,
    ) -> StmtKind {
        if let (true, 1) = (arms.is_empty(), otherwise.len()) {
            return otherwise.remove(0).kind;
        }
        let id = self.new_construct_id();
        StmtKind::If { id, arms, otherwise }
    }

    fn chosen_variant(
        &mut self,
        directive: &'a ast::Directive,
        clause: Option<&'a ast::Clause>,
    ) -> Res<Vec<Stmt>> {
        let mut kinds = Vec::new();
        let mut has_body = false;
        if let Some(ClauseArg::Directive(variant)) = clause.and_then(|clause| clause.args.last()) {
            kinds.push(self.directive(variant)?);
            has_body = !variant.body.is_empty();
        }
        if !has_body && !directive.body.is_empty() {
            kinds.push(self.plain_block(directive));
        }
        Ok(kinds.into_iter().map(|kind| Stmt { kind, span: directive.span }).collect())
    }

    /// Reads the `declare variant` and `bind` of a procedure before any call of it is analysed.
    pub fn declare_own_variants(&mut self, id: ProcedureId) {
        let definition = self.definitions[&id];
        for statement in definition.unit.body.iter().filter(|_| definition.owner == id) {
            if let ast::StmtKind::Spec(spec) = &statement.kind
                && let ast::Spec::Directive(directive) = &**spec
            {
                let declare = match directive.leaves[..] {
                    [Leaf::DeclareVariant] => Self::declare_variant,
                    [Leaf::Routine] => Self::declare_bind,
                    _ => continue,
                };
                let scope = self.procedure_scope(id);
                let _ = self.within(scope, |this| declare(this, directive, Some(id)));
            }
        }
    }

    pub fn procedure_named(&mut self, arg: &ClauseArg) -> Res<ProcedureId> {
        let ClauseArg::Expr(ast::Expr { kind: ast::ExprKind::Name(name), .. }) = arg else {
            return Err(Reported);
        };
        let Some(id) = self.visible_procedure(name)? else {
            bail!(self, name.span, "`{}` is not the name of a specific procedure", name.text);
        };
        Ok(id)
    }

    /// The specific procedure of this name, which an interface body need not import.
    pub fn visible_procedure(&mut self, name: &ast::Name) -> Res<Option<ProcedureId>> {
        let mut meaning = self.lookup(name)?;
        if meaning.is_none() {
            meaning = self
                .lookup_from(self[self.scope].parent, &name.text, name.span)?
                .map(|(_, meaning)| meaning);
        }
        match meaning.map(Meaning::specific) {
            Some(Meaning::Procedure(id)) => self.complete_procedure(id).map(|()| Some(id)),
            _ => Ok(None),
        }
    }

    pub(super) fn declare_variant(
        &mut self,
        directive: &'a ast::Directive,
        own: Option<ProcedureId>,
    ) -> Res<()> {
        let span = directive.span;
        let own_name = own.map_or(String::new(), |id| self.program.procedures[id].name.clone());
        let (base, procedure) = match (&directive.args[..], own) {
            ([base, variant], _) if !is_name(base, &own_name) => {
                (self.procedure_named(base)?, self.procedure_named(variant)?)
            }
            ([.., variant], Some(own)) => (own, self.procedure_named(variant)?),
            _ => bail!(self, span, "`declare variant` must name its base procedure here"),
        };
        let Some(clause) = find(directive, ClauseKind::Match) else {
            bail!(self, span, "`declare variant` needs `match`");
        };
        if let Some(clause) = find(directive, ClauseKind::AppendArgs) {
            return Err(self.unsupported(clause.span, "`append_args` is"));
        }
        let device_pointers = self.device_pointers(directive, base)?;
        let (selector, condition) = self.selector(clause)?;
        if let Some(condition) = condition {
            return Err(
                self.unsupported(condition.span, "a variant whose condition is not constant is")
            );
        }
        if selector.excluded == [true; 2] {
            return Ok(());
        }
        self.check_same_interface(base, procedure, span)?;
        self.openmp.variants.entry(base).or_default().push(Variant {
            procedure,
            selector,
            device_pointers,
        });
        Ok(())
    }

    fn device_pointers(
        &mut self,
        directive: &'a ast::Directive,
        base: ProcedureId,
    ) -> Res<Vec<usize>> {
        let mut positions = Vec::new();
        for clause in all(directive, ClauseKind::AdjustArgs) {
            for (id, span) in self.listed_variables(&clause.args, "adjust_args", clause.span)? {
                let mut dummies = self.program.procedures[base].dummies.iter().flatten();
                let Some(position) = dummies.position(|&dummy| dummy == Dummy::Variable(id)) else {
                    bail!(self, span, "`adjust_args` takes dummy arguments of the base procedure");
                };
                positions.extend(clause.modifier("need_device_ptr").map(|_| position));
            }
        }
        Ok(positions)
    }

    /// OpenACC's `bind`: device code calls `bound` in place of `base`.
    pub fn bind_on_device(&mut self, base: ProcedureId, bound: ProcedureId, span: Span) -> Res<()> {
        self.check_same_interface(base, bound, span)?;
        let selector = Selector { constructs: vec![BIND.into()], ..Selector::default() };
        let variant = Variant { procedure: bound, selector, device_pointers: Vec::new() };
        self.openmp.variants.entry(base).or_default().push(variant);
        Ok(())
    }

    fn check_same_interface(&self, base: ProcedureId, other: ProcedureId, span: Span) -> Res<()> {
        let [base, other] = [base, other].map(|id| &self.program.procedures[id]);
        if let (Some(wanted), Some(given)) = (&base.dummies, &other.dummies)
            && (wanted.len() != given.len() || base.result.is_some() != other.result.is_some())
        {
            bail!(self, span, "`{}` does not have the interface of `{}`", other.name, base.name);
        }
        Ok(())
    }

    /// What a call of this procedure calls here, and what it calls on a device if that differs.
    pub fn variants_of(&self, base: ProcedureId) -> (ProcedureId, Option<ProcedureId>) {
        let Some(variants) = self.openmp.variants.get(&base).filter(|list| !list.is_empty()) else {
            return (base, None);
        };
        let here = self.best_variant(base, &self.construct_context());
        let on_device = match variants.iter().find(|variant| variant.selector.constructs == [BIND])
        {
            Some(bound) => bound.procedure,
            None if self.in_main_scope() => here,
            None => self.best_variant(base, &self.device_context()),
        };
        // Only one of two internal procedures might take the frame of their host.
        let is_internal = |id: ProcedureId| {
            matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. })
        };
        (
            here,
            (on_device != here && !is_internal(here) && !is_internal(on_device))
                .then_some(on_device),
        )
    }

    fn best_variant(&self, base: ProcedureId, context: &[Leaf]) -> ProcedureId {
        let variants = self.openmp.variants.get(&base).filter(|_| !self.openmp.suppresses_variants);
        let ranked = variants
            .into_iter()
            .flatten()
            .rev()
            .filter_map(|variant| Some((variant.selector.rank(context)?, variant.procedure)));
        ranked.max_by_key(|&(rank, _)| rank).map_or(base, |(_, procedure)| procedure)
    }
}
