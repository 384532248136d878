//! ALLOCATE and DEALLOCATE.

use crate::prelude::*;
use ast::ArgValue;

type Options = [(ast::Name, ast::Expr)];

impl<'a> Analyser<'a> {
    pub(super) fn allocate(
        &mut self,
        type_spec: Option<&'a ast::TypeSpec>,
        objects: &'a [ast::Expr],
        options: &'a Options,
    ) -> Res<StmtKind> {
        let cudas: &[&str] = if self.options.cuda { &["pinned", "stream"] } else { &[] };
        let status = self.status(options, &[&["source", "mold"], cudas].concat())?;
        self.cuda_allocation_options(options)?;
        let mut models = options
            .iter()
            .filter(|(keyword, _)| matches!(keyword.text.as_str(), "source" | "mold"));
        let model = models.next();
        let second = models.next();
        if let Some((keyword, _)) = second.or(model.filter(|_| type_spec.is_some())) {
            bail!(self, keyword.span, "ALLOCATE takes only one of a type, SOURCE= and MOLD=");
        }
        let copies_model = model.is_some_and(|(keyword, _)| keyword.text == "source");
        let model = model.map(|(_, model)| self.expr(model)).transpose()?;
        let (declared, length) = type_spec.map(|spec| self.type_spec(spec)).transpose()?.unzip();
        let length = match (length.flatten(), type_spec) {
            (Some(Length::Assumed) | None, _) | (_, None) => None,
            (Some(length), Some(spec)) => Some(self.length_value(length, spec.span)?),
        };
        let objects = self.each(objects, |this, object| {
            let (object, coshape) = match &object.kind {
                ast::ExprKind::Coindex { base, args } => (&**base, &args[..]),
                _ => (object, &[][..]),
            };
            let (object, mut bounds) = this.allocation(object)?;
            if let Some(ty) = declared
                .or(model.as_ref().map(|model| model.ty))
                .filter(|&ty| !this.takes_type(object.ty, ty))
            {
                bail!(
                    this,
                    object.span,
                    "{} is {}, so it cannot be allocated as {}",
                    this.quote(&object),
                    this.describe(object.ty),
                    this.describe(ty)
                );
            }
            let ty =
                declared.or(model.as_ref().map(|model| model.ty)).unwrap_or(object.ty.declared());
            let is_open = ty == Type::Unlimited && model.is_none();
            if is_open || matches!(ty, Type::Derived(id) if this.type_facts[id].is_abstract) {
                bail!(
                    this,
                    object.span,
                    "{} needs a dynamic type that is not abstract, from a type, SOURCE= or MOLD=",
                    this.quote(&object)
                );
            }
            let model_rank = model.as_ref().map_or(0, |model| model.rank);
            let is_deferred = this
                .program
                .whole_object(&object)
                .is_some_and(|object| matches!(object.length, Some(Length::Deferred)));
            if model_rank != 0 && model_rank != object.rank {
                bail!(
                    this,
                    object.span,
                    "{} has rank {}, but SOURCE= or MOLD= has rank {model_rank}",
                    this.quote(&object),
                    object.rank
                );
            } else if bounds.len() != object.rank.into() && !(bounds.is_empty() && model_rank > 0) {
                bail!(
                    this,
                    object.span,
                    "{} has rank {}, and needs that many bounds",
                    this.quote(&object),
                    object.rank
                );
            } else if is_deferred && length.is_none() && model.is_none() {
                bail!(
                    this,
                    object.span,
                    "{} has a deferred length, so ALLOCATE needs a type, SOURCE= or MOLD=",
                    this.quote(&object)
                );
            }
            bounds.extend(this.allocation_cobounds(&object, coshape)?);
            Ok((object, bounds))
        })?;
        let allocate = Allocate { objects, ty: declared, length, model, copies_model, status };
        self.constructing_allocation(allocate, type_spec)
    }

    fn allocation(&mut self, object: &'a ast::Expr) -> Res<(Expr, Vec<(Expr, Expr)>)> {
        let (object, args) = match &object.kind {
            ast::ExprKind::Apply { base, args } => (&**base, &args[..]),
            _ => (object, &[][..]),
        };
        let object = self.allocatable_or_pointer(object)?;
        let bounds = self.each(args, |this, arg| {
            let parts = match &arg.value {
                ArgValue::Expr(upper) => [None, Some(upper)],
                ArgValue::Range(range)
                    if let ast::Range { lower: Some(lower), upper: Some(upper), stride: None } =
                        &**range =>
                {
                    [Some(lower), Some(upper)]
                }
                _ => bail!(
                    this,
                    arg.span,
                    "the bounds in ALLOCATE are written `upper` or `lower:upper`"
                ),
            };
            let all = this.by_dimension(parts, args.len() == 1, "a bound")?;
            let or_one = |bound: Option<Expr>| bound.unwrap_or_else(|| this.integer(1, arg.span));
            Ok(Vec::from_iter(all.into_iter().map(|bounds| bounds.map(or_one).into())))
        })?;
        Ok((object, bounds.concat()))
    }

    fn allocation_cobounds(
        &mut self,
        object: &Expr,
        args: &'a [ast::Arg],
    ) -> Res<Vec<(Expr, Expr)>> {
        let corank = self.program.whole_object(object).map_or(0, |declared| declared.corank);
        if args.len() != corank.into() {
            bail!(
                self,
                object.span,
                "{} has corank {corank}, and needs that many cobounds",
                self.quote(object)
            );
        }
        self.stated_cobounds(args)
    }

    /// The last upper one is that for one image.
    pub(super) fn stated_cobounds(&mut self, args: &'a [ast::Arg]) -> Res<Vec<(Expr, Expr)>> {
        self.each(args.iter().zip(1..), |this, (arg, position)| {
            let (lower, upper) = match (&arg.value, position == args.len()) {
                (ArgValue::Expr(upper), false) => (None, Some(upper)),
                (ArgValue::Range(range), false)
                    if let ast::Range { lower: Some(lower), upper: Some(upper), stride: None } =
                        &**range =>
                {
                    (Some(lower), Some(upper))
                }
                (ArgValue::Star, true) => (None, None),
                (ArgValue::RangeToStar(lower), true) => (Some(lower), None),
                _ => bail!(this, arg.span, "the last upper cobound, and no other, must be `*`"),
            };
            let mut cobound = |bound: Option<&'a ast::Expr>| {
                bound.map_or(Ok(Expr::index(1, arg.span)), |bound| {
                    this.scalar_integer(bound, "a cobound")
                })
            };
            let pair = (cobound(lower)?, cobound(upper.or(lower))?);
            this.check_coextent(&pair.0, &pair.1);
            Ok(pair)
        })
    }

    fn allocatable_or_pointer(&mut self, object: &'a ast::Expr) -> Res<Expr> {
        let object = self.expr(object)?;
        if self
            .program
            .whole_object(&object)
            .is_none_or(|object| object.indirection == Indirection::Direct || object.automatic)
        {
            bail!(self, object.span, "{} is not allocatable or a pointer", self.quote(&object));
        }
        self.check_associable(&object)?;
        if self.corank_of(&object) > 0 {
            self.check_image_control(object.span)?;
        }
        Ok(object)
    }

    pub(super) fn deallocate(
        &mut self,
        objects: &'a [ast::Expr],
        options: &'a Options,
    ) -> Res<StmtKind> {
        Ok(StmtKind::Deallocate {
            objects: self.each(objects, Self::allocatable_or_pointer)?,
            status: self.status(options, &[])?,
        })
    }

    /// `others` are the keywords that the caller deals with.
    fn status(&mut self, options: &'a Options, others: &[&str]) -> Res<Status> {
        let mut status = Status::default();
        for (keyword, value) in
            options.iter().filter(|(keyword, _)| !others.contains(&keyword.text.as_str()))
        {
            let value = self.expr(value)?;
            let slot = match (keyword.text.as_str(), value.ty, value.rank) {
                ("stat", Type::Integer(_), 0) => &mut status.code,
                ("errmsg", Type::Character(1), 0) => &mut status.message,
                ("stat", ..) => bail!(self, value.span, "STAT= must be a scalar integer variable"),
                ("errmsg", ..) => {
                    bail!(self, value.span, "ERRMSG= must be a scalar character variable")
                }
                (other, ..) => {
                    bail!(self, keyword.span, "this statement has no {}=", other.to_uppercase())
                }
            };
            self.check_definable(&value)?;
            if slot.replace(value).is_some() {
                bail!(self, keyword.span, "{}= is given twice", keyword.text.to_uppercase());
            }
        }
        Ok(status)
    }
}
