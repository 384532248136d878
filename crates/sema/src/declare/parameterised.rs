//! Parameterised derived types. A definition is analysed again for each list of kind parameters,
//! which gives an ordinary type. Length parameters are components of that.

use super::{ComponentFacts, PendingType};
use crate::expr::{Actual, associate};
use crate::module::renumber;
use crate::prelude::*;
use ast::{ArgValue, AttrKind, Typing};
use serde::{Deserialize, Serialize};

/// Stops a type from having components of ever new kinds.
const MOST_INSTANCES: usize = 1000;

/// A definition as a module file holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Template {
    definition: ast::TypeDef,
    pub mentions: Vec<(String, Meaning)>,
}

/// Inherited parameters come first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub kinds: Vec<(String, Expr)>,
    /// The variables that stand for the length parameters in the components' declarations.
    pub lengths: Vec<(String, VariableId)>,
}

renumber::without_ids!(ast::TypeDef);
renumber::structures! {
    Template { definition, mentions }
    Instance { kinds, lengths }
}

#[derive(Default)]
pub(crate) struct Instances {
    made: FxHashMap<(DerivedId, String), DerivedId>,
    /// Those whose bindings' interfaces are still to be resolved.
    incomplete: Vec<DerivedId>,
    is_template: FxHashMap<DerivedId, bool>,
}

struct Parameter<'a> {
    name: &'a ast::Name,
    is_kind: bool,
    type_spec: &'a ast::TypeSpec,
    default: Option<&'a ast::Expr>,
    scope: ScopeId,
}

impl<'a> Analyser<'a> {
    /// With the scope in which its names have their meanings.
    fn definition_of(&mut self, id: DerivedId) -> Option<(&'a ast::TypeDef, ScopeId)> {
        if !self.declaring.type_definitions.contains_key(&id) {
            let Template { definition, mentions } = self.type_facts[id].template.clone()?;
            let name = self.type_facts[id].module.clone()?;
            let scope = self.new_scope(ScopeKind::Module { name, intrinsic: false }, ScopeId::FILE);
            for (text, meaning) in mentions {
                self[scope].define(&ast::Name { text, span: Span::default() }, Ok(meaning));
            }
            // A definition from a module file must last as long as the file's own tree, so it is leaked.
            self.declaring.type_definitions.insert(id, (Box::leak(Box::new(definition)), scope));
        }
        self.declaring.type_definitions.get(&id).copied()
    }

    fn parent_template(&mut self, id: DerivedId) -> Option<DerivedId> {
        let (definition, scope) = self.definition_of(id)?;
        let name = definition.attrs.iter().find_map(|attr| {
            if let AttrKind::Extends(name) = &attr.kind { Some(name) } else { None }
        })?;
        let parent = self.within(scope, |this| this.derived_named(name)).ok()?;
        self.is_template(parent).then_some(parent)
    }

    pub fn is_template(&mut self, id: DerivedId) -> bool {
        if let Some(&known) = self.declaring.instances.is_template.get(&id) {
            return known;
        }
        // The answer stays no for types that extend each other, which is reported later.
        self.declaring.instances.is_template.insert(id, false);
        let has_own =
            self.definition_of(id).is_some_and(|(definition, _)| !definition.params.is_empty());
        let answer = self.parent_template(id).is_some() || has_own;
        self.declaring.instances.is_template.insert(id, answer);
        answer
    }

    /// Records the definition for other files, and checks its parameters.
    pub(super) fn keep_template(&mut self, id: DerivedId, definition: &ast::TypeDef) {
        let _ = self.parameters(id, 0);
        let mut mentions = std::collections::BTreeMap::new();
        for name in definition.mentions() {
            if let Ok(Some(meaning)) = self.lookup(name) {
                mentions.insert(name.text.clone(), meaning);
            }
        }
        self.type_facts[id].module = self.current_module();
        self.type_facts[id].template = Some(Template {
            definition: definition.clone(),
            mentions: mentions.into_iter().collect(),
        });
    }

    fn parameters(&mut self, id: DerivedId, depth: usize) -> Res<Vec<Parameter<'a>>> {
        let (definition, scope) = self.definition_of(id).ok_or(Reported)?;
        if depth > self.program.derived_types.len() {
            bail!(self, definition.name.span, "`{}` extends itself", definition.name.text);
        }
        let mut all = self
            .parent_template(id)
            .map_or(Ok(Vec::new()), |parent| self.parameters(parent, depth + 1))?;
        for name in &definition.params {
            let declared = definition.components.iter().find_map(
                |ast::Components { typing, attrs, entities }| {
                    let entity = entities.iter().find(|entity| entity.name.text == name.text)?;
                    let (
                        Typing::Data(type_spec),
                        [ast::Attr { kind: kind @ (AttrKind::Kind | AttrKind::Len), .. }],
                    ) = (typing, &attrs[..])
                    else {
                        return None;
                    };
                    let default = if let Some(ast::Initializer::Value(value)) = &entity.init {
                        Some(value)
                    } else {
                        None
                    };
                    matches!(type_spec.kind, ast::TypeSpecKind::Integer(_)).then_some(Parameter {
                        name,
                        is_kind: matches!(kind, AttrKind::Kind),
                        type_spec,
                        default,
                        scope,
                    })
                },
            );
            let Some(parameter) = declared else {
                bail!(
                    self,
                    name.span,
                    "the parameter `{}` must be declared as INTEGER with KIND or LEN",
                    name.text
                );
            };
            all.push(parameter);
        }
        Ok(all)
    }

    /// The type that `name(args)` stands for, and its length parameters.
    pub fn derived_type(
        &mut self,
        name: &ast::Name,
        args: &'a [ast::Arg],
    ) -> Res<(DerivedId, Vec<Length>)> {
        let id = self.derived_named(name)?;
        self.with_parameters(id, args, name.span)
    }

    pub fn with_parameters(
        &mut self,
        id: DerivedId,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<(DerivedId, Vec<Length>)> {
        let name = self.program.derived_types[id].name.clone();
        if !self.is_template(id) {
            let Some(arg) = args.first() else { return Ok((id, Vec::new())) };
            bail!(self, arg.span, "the type `{name}` has no parameters");
        }
        let parameters = self.parameters(id, 0)?;
        let keywords: Vec<_> = parameters
            .iter()
            .map(|parameter| (parameter.name.text.as_str(), parameter.default.is_some()))
            .collect();
        let places: Vec<_> = args
            .iter()
            .map(|arg| Actual { keyword: arg.keyword.as_ref(), ..Expr::index(0, arg.span).into() })
            .collect();
        let positions =
            associate(&name, &keywords, &places, span).map_err(|error| self.report(error))?;
        let mut kinds = Vec::new();
        let mut lengths = Vec::new();
        for (parameter, position) in parameters.iter().zip(positions) {
            let scope = self.scope_with(parameter.scope, &kinds, &[]);
            let (ty, _) = self.within(scope, |this| this.type_spec(parameter.type_spec))?;
            let value = match (position.map(|at| &args[at].value), parameter.default) {
                (Some(ArgValue::Expr(value)), _) if parameter.is_kind => {
                    self.constant_expr(value)?
                }
                (Some(ArgValue::Expr(value)), _) => self.expr(value)?,
                (None, Some(default)) => self.within(scope, |this| this.constant_expr(default))?,
                (Some(ArgValue::Star), _) if !parameter.is_kind => {
                    lengths.push(Length::Assumed);
                    continue;
                }
                (Some(ArgValue::Range(_)), _) if !parameter.is_kind => {
                    lengths.push(Length::Deferred);
                    continue;
                }
                _ => bail!(self, span, "the parameter `{}` needs a value", parameter.name.text),
            };
            self.check_scalar_integer(&value, "a type parameter")?;
            match self.convert(value, ty)? {
                value if parameter.is_kind => kinds.push((parameter.name.text.clone(), value)),
                value => lengths.push(Length::Explicit(Box::new(value))),
            }
        }
        Ok((self.instance(id, kinds, span)?, lengths))
    }

    pub fn declared_lengths(&mut self, spec: Option<&'a ast::TypeSpec>) -> Res<Vec<Length>> {
        match spec.map(|spec| &spec.kind) {
            Some(
                ast::TypeSpecKind::Type { name, params }
                | ast::TypeSpecKind::Class { name, params },
            ) => Ok(self.derived_type(name, params)?.1),
            Some(ast::TypeSpecKind::Like { model, .. }) => {
                let model = self.any_expr(model)?;
                Ok(self
                    .current_lengths(&model)?
                    .into_iter()
                    .map(|length| Length::Explicit(length.into()))
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    fn scope_with(
        &mut self,
        host: ScopeId,
        kinds: &[(String, Expr)],
        lengths: &[(String, VariableId)],
    ) -> ScopeId {
        let scope = self.new_scope(ScopeKind::Block, host);
        let kinds = kinds.iter().map(|(name, value)| (name, Meaning::Constant(value.clone())));
        for (name, meaning) in
            kinds.chain(lengths.iter().map(|(name, id)| (name, Meaning::Variable(*id))))
        {
            self[scope]
                .define(&ast::Name { text: name.clone(), span: Span::default() }, Ok(meaning));
        }
        scope
    }

    fn instance(
        &mut self,
        template: DerivedId,
        kinds: Vec<(String, Expr)>,
        span: Span,
    ) -> Res<DerivedId> {
        let values: Vec<_> =
            kinds.iter().filter_map(|(_, value)| Some(value.as_integer()?.to_string())).collect();
        let suffix = format!("({})", values.join(","));
        if let Some(&known) = self.declaring.instances.made.get(&(template, suffix.clone())) {
            return Ok(known);
        } else if self.declaring.instances.made.len() == MOST_INSTANCES {
            bail!(
                self,
                span,
                "a file can use at most {MOST_INSTANCES} kinds of parameterised types"
            );
        }
        let (definition, host) = self.definition_of(template).ok_or(Reported)?;
        let mut is_new = false;
        let id = self.registered_type(template, &suffix, |this| {
            let DerivedType { name, link_name, .. } = &this.program.derived_types[template];
            let name = if values.is_empty() { name.clone() } else { format!("{name}{suffix}") };
            let link_name = format!("{link_name}.{}", values.join("."));
            is_new = true;
            this.program.derived_types.push(DerivedType { name, link_name, ..DerivedType::empty() })
        });
        self.declaring.instances.made.insert((template, suffix), id);
        if !is_new {
            return Ok(id);
        }
        self.type_facts[id].instance = Some(Instance { kinds: kinds.clone(), lengths: Vec::new() });
        let mut lengths = match self.parent_template(template) {
            Some(parent) => {
                let parent = self.parent_instance(id, parent, span)?;
                self.length_variables(parent)
            }
            None => Vec::new(),
        };
        let scope = self.scope_with(host, &kinds, &[]);
        for parameter in self
            .parameters(template, 0)?
            .iter()
            .filter(|parameter| !parameter.is_kind)
            .skip(lengths.len())
        {
            let object =
                Object::scalar(self.within(scope, |this| this.type_spec(parameter.type_spec))?);
            lengths.push((
                parameter.name.text.clone(),
                self.new_variable(parameter.name, object, Storage::Construct),
            ));
        }
        let scope = self.scope_with(scope, &[], &lengths);
        self.type_facts[id].instance = Some(Instance { kinds, lengths });
        self.declaring.pending_types.insert(id, PendingType::Declared(definition, scope));
        self.declaring.instances.incomplete.push(id);
        self.blaming(span, |this| this.complete_type(Type::Derived(id)));
        Ok(id)
    }

    /// The instance of `parent` that the type `id` extends.
    pub(super) fn parent_instance(
        &mut self,
        id: DerivedId,
        parent: DerivedId,
        span: Span,
    ) -> Res<DerivedId> {
        if !self.is_template(parent) {
            return Ok(parent);
        }
        let count =
            self.parameters(parent, 0)?.iter().filter(|parameter| parameter.is_kind).count();
        let kinds =
            self.type_facts[id].instance.iter().flat_map(|instance| &instance.kinds).take(count);
        self.instance(parent, kinds.cloned().collect(), span)
    }

    pub fn length_variables(&self, id: DerivedId) -> Vec<(String, VariableId)> {
        self.type_facts[id]
            .instance
            .as_ref()
            .map(|instance| instance.lengths.clone())
            .unwrap_or_default()
    }

    pub(super) fn add_parameter(&mut self, id: DerivedId, name: &ast::Name) -> Res<()> {
        if self.type_facts[id]
            .instance
            .iter()
            .flat_map(|instance| &instance.kinds)
            .any(|(parameter, _)| *parameter == name.text)
        {
            return Ok(());
        }
        let Some((_, variable)) =
            self.length_variables(id).into_iter().find(|(parameter, _)| *parameter == name.text)
        else {
            bail!(self, name.span, "`{}` is not in the type's list of parameters", name.text);
        };
        self.add_component(
            id,
            name,
            self.program.variables[variable].object.clone(),
            ComponentFacts::default(),
        )?;
        let derived = &mut self.program.derived_types[id];
        derived.is_constructed = true;
        derived.components.last_mut().ok_or(Reported)?.is_length = true;
        Ok(())
    }

    /// Changes how a component is stored if its size is left to length parameters.
    pub(super) fn make_automatic(
        &mut self,
        id: DerivedId,
        name: &ast::Name,
        object: &mut Object,
    ) -> Option<VariableId> {
        let mut varies = false;
        let lengths = self.length_variables(id);
        object.walk(&mut |node| {
            varies |= matches!(node, Node::Variable(id) if lengths.iter().any(|&(_,length)| length == id))
        });
        if !varies || object.indirection != Indirection::Direct {
            return None;
        }
        self.complete_type(object.ty);
        let model = self.new_variable(name, object.clone(), Storage::Construct);
        if let Shape::Explicit(bounds) = &object.shape {
            object.shape = Shape::Deferred(bounds.len() as u8);
        }
        if let Some(Length::Explicit(_)) = object.length {
            object.length = Some(Length::Deferred);
        }
        object.indirection = Indirection::Allocatable;
        object.automatic = true;
        Some(model)
    }

    /// A FINAL procedure or an assignment serves only the instance that its dummies name.
    pub fn complete_instances(&mut self) {
        while let Some(id) = self.declaring.instances.incomplete.pop() {
            let DerivedType { bindings, mut finals, .. } = self.program.derived_types[id].clone();
            for &procedure in bindings.iter().map(|binding| &binding.procedure).chain(&finals) {
                let _ = self.complete_procedure(procedure);
            }
            finals.retain(|&procedure| {
                self.dummy_variables(procedure)
                    .first()
                    .is_some_and(|dummy| dummy.object.ty == Type::Derived(id))
            });
            self.program.derived_types[id].finals = finals;
            self.find_assignment(id);
        }
    }
}
