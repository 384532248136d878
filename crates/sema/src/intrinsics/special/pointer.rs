//! Intrinsics on pointers, allocatables and addresses.

use crate::intrinsics::row::Site;
use crate::prelude::*;

impl Analyser<'_> {
    fn check_indirection(&self, value: &Expr, wanted: Indirection) -> Res<()> {
        if self.indirection(value) != wanted {
            let what = if wanted == Indirection::Pointer { "a pointer" } else { "allocatable" };
            bail!(self, value.span, "{} must be {what}", self.quote(value));
        }
        Ok(())
    }

    /// What a value of one of the intrinsic modules' opaque types holds.
    pub(super) fn only_component(&mut self, value: &Expr, module: &str, name: &str) -> Res<Expr> {
        let wanted = self.intrinsic_type(module, name)?;
        if value.ty != wanted {
            bail!(
                self,
                value.span,
                "this must be {}, not {}",
                self.describe(wanted),
                self.describe(value.ty)
            );
        }
        let ty = self.program.component(value, 0).object.ty;
        self.build(
            ty,
            0,
            value.span,
            ExprKind::Component { base: Box::new(value.clone()), index: 0 },
        )
    }
}

fn is_null(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Null)
}

pub fn allocated(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    // A coarray is allocated on all images or on none.
    if let ExprKind::Coindexed { base, .. } = &site[0].kind {
        site.arguments[0] = Some((**base).clone());
    }
    if analyser.indirection(&site[0]) == Indirection::Pointer && analyser.allows_extensions() {
        let name = analyser.quote(&site[0]);
        analyser.warn(site.span, format!("{name} is a pointer, so this is taken as ASSOCIATED"));
        // There is no TARGET argument.
        site.arguments.push(None);
        return site.keep(analyser, Intrinsic::Associated);
    }
    analyser.check_indirection(&site[0], Indirection::Allocatable)?;
    site.keep(analyser, Intrinsic::Allocated)
}

pub fn associated(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    if site.arguments.iter().flatten().any(is_null) {
        return Ok(analyser.logical(false, site.span));
    }
    let pointer = &site[0];
    analyser.check_indirection(pointer, Indirection::Pointer)?;
    if let Some(target) = site.optional(1) {
        let has_rank = pointer.rank == target.rank || analyser.program.is_assumed_rank(pointer);
        let has_type = analyser.same_type(pointer.ty, target.ty)
            || analyser.takes_type(pointer.ty, target.ty)
            || analyser.takes_type(target.ty, pointer.ty);
        if !has_type || !has_rank {
            bail!(
                analyser,
                target.span,
                "the target must be {}, as the pointer is",
                analyser.describe_value(pointer)
            );
        } else if !analyser.is_target(target) && !matches!(target.ty, Type::Procedure(_)) {
            bail!(
                analyser,
                target.span,
                "{} must be a pointer or a target",
                analyser.quote(target)
            );
        }
    }
    site.keep(analyser, Intrinsic::Associated)
}

pub fn present(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let is_optional = |id| analyser.program.variables[id].passing().optional;
    match site[0].kind {
        ExprKind::Variable(id) if is_optional(id) => site.keep(analyser, Intrinsic::Present),
        _ => bail!(
            analyser,
            site[0].span,
            "{} is not an optional dummy argument",
            analyser.quote(&site[0])
        ),
    }
}

pub fn null(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let (ty, rank) = match site.optional(0) {
        Some(mold) if analyser.indirection(mold) == Indirection::Direct && !is_null(mold) => {
            bail!(analyser, mold.span, "{} must be a pointer or allocatable", analyser.quote(mold))
        }
        Some(mold) => (mold.ty, mold.rank),
        None => (Type::Assumed, 0),
    };
    Ok(Expr { kind: ExprKind::Null, ty, rank, span: site.span })
}

pub fn loc(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    match site[0].root_variable() {
        Some(id) => analyser.program.variables[id].target = true,
        None if analyser.is_target(&site[0]) || matches!(site[0].kind, ExprKind::Procedure(_)) => {}
        None => bail!(analyser, site[0].span, "only a variable or a procedure has an address"),
    }
    Site { ty: Type::Integer(8), ..site }.keep(analyser, Intrinsic::Loc)
}

pub fn c_address(analyser: &mut Analyser, site: Site, type_name: &str) -> Res<Expr> {
    let ty = analyser.intrinsic_type("iso_c_binding", type_name)?;
    let span = site.span;
    Ok(Expr { kind: ExprKind::Structure(vec![Some(loc(analyser, site)?)]), ty, rank: 0, span })
}

pub fn c_f_pointer(analyser: &mut Analyser, site: Site, type_name: &str) -> Res<Expr> {
    let is_device_pointer = |id: DerivedId| analyser.program.derived_types[id].name == "c_devptr";
    let source = match site[0].ty.derived().is_some_and(is_device_pointer) {
        true => analyser.only_component(&site[0], "cudadevice", "c_devptr")?,
        false => site[0].clone(),
    };
    let address = analyser.only_component(&source, "iso_c_binding", type_name)?;
    let pointer = &site[1];
    let shape = site.optional(2);
    analyser.check_indirection(pointer, Indirection::Pointer)?;
    analyser.check_associable(pointer)?;
    if shape
        .map_or(Some(0), |shape| analyser.program.constant_size(shape))
        .is_some_and(|size| size != pointer.rank.into())
    {
        bail!(
            analyser,
            site.span,
            "SHAPE must have one element for each of the pointer's {} dimensions",
            pointer.rank
        );
    }
    analyser.conform(shape.into_iter().chain(site.optional(3)))?;
    Site {
        arguments: vec![
            Some(address),
            Some(pointer.clone()),
            shape.cloned(),
            site.optional(3).cloned(),
        ],
        ..site
    }
    .keep(analyser, Intrinsic::CFPointer)
}

pub fn move_alloc(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    for value in [&site[0], &site[1]] {
        analyser.check_indirection(value, Indirection::Allocatable)?;
        analyser.check_associable(value)?;
    }
    let from = site[0].ty;
    let to = site[1].ty;
    if !analyser.takes_type(to, from)
        || from.is_polymorphic() && !to.is_polymorphic()
        || site[0].rank != site[1].rank
    {
        bail!(
            analyser,
            site[1].span,
            "TO must be {}, as FROM is",
            analyser.describe_value(&site[0])
        );
    }
    let corank = |value| analyser.program.whole_object(value).map(|object| object.corank);
    if corank(&site[0]) != corank(&site[1]) {
        bail!(analyser, site[1].span, "TO must have the corank of FROM");
    }
    if corank(&site[0]) > Some(0) {
        analyser.check_image_control(site.span)?;
        // Other images may have stopped, so this can fail.
        if analyser.program.has_many_images {
            return site.keep(analyser, Intrinsic::MoveAlloc);
        }
    }
    analyser.report_success(site.optional(2), site.span)?;
    Site { arguments: site.arguments[..2].to_vec(), ..site }.keep(analyser, Intrinsic::MoveAlloc)
}

/// A call of a C function that takes one word.
pub fn c_library(analyser: &mut Analyser, site: Site, name: &str) -> Res<Expr> {
    let result = (site.ty != Type::Assumed).then_some((site.ty, None));
    let interface = analyser.implicit_interface(
        &ast::Name { text: name.into(), span: site.span },
        ProcedureClass::External,
        result,
    );
    let procedure = &mut analyser.program.procedures[interface];
    procedure.link_name = name.into();
    procedure.convention = Convention::C;
    let arguments = vec![Argument::ByValue(analyser.convert(site[0].clone(), Type::Integer(8))?)];
    Ok(Expr {
        kind: ExprKind::Call(Box::new(Call {
            interface,
            through: None,
            on_device: None,
            arguments,
        })),
        ty: site.ty,
        rank: 0,
        span: site.span,
    })
}

pub fn c_f_strpointer(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let name = if let Type::Character(_) = site[0].ty { "string_in_array" } else { "string_at" };
    let lacks_size = site[0].rank == 0 || analyser.program.is_assumed_size(&site[0]);
    if lacks_size && site.optional(2).is_none() {
        bail!(
            analyser,
            site.span,
            "NCHARS is needed, as the size of the first argument is unknown"
        );
    }
    site.call(analyser, name)
}
