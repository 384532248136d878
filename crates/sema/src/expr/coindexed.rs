//! Image selectors, and the cobounds that they count by.

use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// A part of a coarray is one too, unless it is coindexed, has a vector subscript, or is reached
    /// through an allocatable or pointer component (F2018 9.4.2).
    pub fn corank_of(&self, value: &Expr) -> usize {
        let is_plain_part = !value.is_coindexed()
            && !self.has_vector_subscript(value)
            && !self.program.leaves_coarray(value);
        if is_plain_part { self.cobounds(value).len() / 2 } else { 0 }
    }

    /// The lower and upper cobounds in turn of the coarray that this is a part of; none if it is not.
    /// The last upper one is that for one image.
    pub fn cobounds(&self, value: &Expr) -> Vec<Expr> {
        let Some(coarray) = self.program.coarray_in(value) else { return Vec::new() };
        let Some(object) = self.program.whole_object(coarray) else { return Vec::new() };
        if let (ExprKind::Variable(id), Indirection::Direct) = (&coarray.kind, object.indirection) {
            return self.variable_facts[*id].cobounds.clone();
        }
        let stored = |position: u8| {
            let arguments =
                vec![Some(coarray.clone()), Some(Expr::index(position.into(), value.span))];
            Expr {
                kind: ExprKind::Intrinsic(Intrinsic::Cobound, arguments),
                ty: Type::Integer(8),
                rank: 0,
                span: value.span,
            }
        };
        (0..2 * object.corank).map(stored).collect()
    }

    /// `base[args]`
    pub(super) fn coindexed(
        &mut self,
        base: &'a ast::Expr,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let value = self.any_expr(base)?;
        let named = value.with_bases().find_map(|part| self.program.whole_object(part));
        let is_coarray = named.is_some_and(|object| object.corank > 0) && !value.is_coindexed();
        let cobounds = self.cobounds(&value);
        let mut selector =
            ImageSelector { cosubscripts: Vec::new(), cobounds, team: None, notify: None };
        let mut keywords = Vec::new();
        for actual in self.actuals(args)? {
            let Some(keyword) = actual.keyword else {
                if !keywords.is_empty() {
                    bail!(self, actual.value.span, "the cosubscripts must come first");
                }
                self.check_scalar_integer(&actual.value, "a cosubscript")?;
                selector.cosubscripts.push(actual.value);
                continue;
            };
            if keywords.contains(&&keyword.text) {
                bail!(self, keyword.span, "{}= is given twice", keyword.text.to_uppercase());
            }
            keywords.push(&keyword.text);
            self.selector_option(&mut selector, keyword, actual.value)?;
        }
        let corank = selector.cobounds.len() / 2;
        let count = selector.cosubscripts.len();
        if !is_coarray {
            bail!(self, span, "{} is not a coarray", self.quote(&value));
        } else if corank != count {
            let name = self.quote(&value);
            bail!(
                self,
                span,
                "{name} has corank {corank}, but the number of cosubscripts is {count}"
            );
        }
        let Expr { ty, rank, .. } = value;
        let kind = ExprKind::Coindexed { base: Box::new(value), selector: Box::new(selector) };
        Ok(Expr { kind, ty, rank, span })
    }

    fn selector_option(
        &mut self,
        selector: &mut ImageSelector,
        keyword: &ast::Name,
        value: Expr,
    ) -> Res<()> {
        match keyword.text.as_str() {
            "team" | "team_number" if selector.team.is_some() => {
                bail!(
                    self,
                    keyword.span,
                    "an image selector takes only one of TEAM= and TEAM_NUMBER="
                )
            }
            "team" => {
                self.check_image_type(&value, "team_type")?;
                selector.team = Some(value);
            }
            "team_number" => {
                self.check_scalar_integer(&value, "TEAM_NUMBER=")?;
                selector.team = Some(value);
            }
            "notify" => selector.notify = Some(self.event_of_notify(value)?),
            "stat" if value.is_coindexed() => bail!(self, value.span, "STAT= cannot be coindexed"),
            "stat" => self.report_success(Some(&value), value.span)?,
            other => {
                bail!(self, keyword.span, "an image selector has no {}=", other.to_uppercase())
            }
        }
        Ok(())
    }

    /// The value must be a scalar of this type of ISO_FORTRAN_ENV.
    pub fn check_image_type(&self, value: &Expr, name: &str) -> Res<()> {
        if value.rank > 0 || self.image_type_name(value.ty) != Some(name) {
            let wanted = name.to_uppercase();
            let given = self.describe_value(value);
            bail!(self, value.span, "this must be a scalar of {wanted}, not {given}");
        }
        Ok(())
    }

    /// The name of the type that this is or extends, if it is one of those for image control.
    pub fn image_type_name(&self, ty: Type) -> Option<&str> {
        let base = self.program.lineage(ty.derived()?).last()?;
        let link_name = &self.program.derived_types[base].link_name;
        let (module, name) = ferrotran_abi::mangling::split_type(link_name)?;
        (module == "ferrotran_images").then_some(name)
    }

    /// A notify variable counts as an event does.
    pub fn event_of_notify(&mut self, variable: Expr) -> Res<Expr> {
        self.check_image_type(&variable, "notify_type")?;
        if variable.is_coindexed() {
            bail!(self, variable.span, "a notify variable cannot be coindexed");
        }
        self.check_shared(&variable)?;
        let name = ast::Name { text: "arrivals".into(), span: variable.span };
        self.select_component(variable, &name, name.span)
    }

    /// Other images must be able to reach the variable.
    pub fn check_shared(&self, variable: &Expr) -> Res<()> {
        let is_selected = |id| self.program.variables[self.selected_by(id)].object.corank > 0;
        if self.program.coarray_in(variable).is_none()
            && !variable.root_variable().is_some_and(is_selected)
        {
            bail!(
                self,
                variable.span,
                "{} must be a coarray, or a part of one",
                self.quote(variable)
            );
        }
        Ok(())
    }
}
