//! References to intrinsic procedures.

mod cobounds;
mod images;
mod library;
mod many_images;
mod row;
mod special;
mod specific;
mod table;

pub(crate) use specific::Wrappers;

use crate::analyser::describe_rank;
use crate::check::Arguments;
use crate::expr::{Actual, Callee, Form, associate, common_type};
use crate::prelude::*;
use ferrotran_abi::library::{find_function, find_subroutine};
use row::{Action, Gives, Param, Ranked, Role, Row, Site, Types};
use std::sync::LazyLock;

/// The forms of each name, and whether it can be used without a module.
static ROWS: LazyLock<FxHashMap<&str, (Vec<&Row>, bool)>> = LazyLock::new(|| {
    let mut rows = FxHashMap::default();
    for (table, is_visible) in [
        (table::VISIBLE, true),
        (images::VISIBLE, true),
        (table::OF_MODULES, false),
        (images::OF_STATEMENTS, false),
    ] {
        for (name, row) in
            table.iter().flat_map(|row| row.names.split(' ').map(move |name| (name, row)))
        {
            rows.entry(name).or_insert((Vec::new(), is_visible)).0.push(row);
        }
    }
    rows
});

fn rows_of(name: &str) -> Option<&'static (Vec<&'static Row>, bool)> {
    ROWS.get(name).or_else(|| ROWS.get(specific::find(name)?.1))
}

pub(crate) fn visible_names<'n>() -> impl Iterator<Item = &'n str> {
    table::VISIBLE.iter().flat_map(|row| row.names.split(' '))
}

/// The keywords of each form of an intrinsic, with the types that they take and whether they are
/// optional.
pub(crate) fn forms(name: &str) -> Vec<Vec<(&'static str, String, bool)>> {
    let parameter = |param: &Param| (param.keyword, param.types.describe(), param.is_optional);
    let rows = rows_of(name).into_iter().flat_map(|(rows, _)| rows);
    rows.map(|row| row.params.iter().map(parameter).collect()).collect()
}

/// Whether an undeclared name that is used as a function, or as a subroutine, is intrinsic.
pub(crate) fn is_visible(name: &str, is_function: bool) -> bool {
    match rows_of(name) {
        Some((rows, is_visible)) => *is_visible && (rows[0].gives != Gives::Nothing) == is_function,
        None => if is_function { find_function(name) } else { find_subroutine(name) }.is_some(),
    }
}

pub(crate) fn is_elemental(name: &str) -> bool {
    rows_of(name).is_some_and(|(rows, _)| matches!(rows[0].ranked, Ranked::Elemental))
}

/// Whether a name can be declared INTRINSIC.
pub(crate) fn exists(name: &str, in_intrinsic_module: bool) -> bool {
    is_visible(name, true)
        || is_visible(name, false)
        || in_intrinsic_module && (ROWS.contains_key(name) || crate::cuda::is_intrinsic(name))
}

impl<'a> Analyser<'a> {
    pub fn intrinsic_function(
        &mut self,
        name: &str,
        mut actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        if crate::cuda::is_intrinsic(name) {
            return self.cuda_function(name, actuals, span);
        }
        if let Some(value) = self.enumeration_function(name, &mut actuals, span)? {
            return Ok(value);
        }
        if matches!(name, "len" | "size" | "shape" | "lbound" | "ubound") && self.needs_constant() {
            for Actual { value, .. } in &mut actuals {
                if let Some(stand_in) = self.stand_in_of_known_size(value) {
                    *value = stand_in;
                }
            }
        }
        let stream = self.take_stream(name, &mut actuals);
        let reference = self.intrinsic(name, actuals, true, span)?;
        self.reducing_device_data(reference, stream)
    }

    pub fn intrinsic_subroutine(
        &mut self,
        name: &str,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        if crate::cuda::is_intrinsic(name) {
            return self.cuda_subroutine(name, actuals, span);
        }
        Ok(match self.intrinsic(name, actuals, false, span)?.kind {
            ExprKind::Intrinsic(intrinsic, arguments) => StmtKind::Intrinsic(intrinsic, arguments),
            ExprKind::Library(call) => StmtKind::Library(call),
            ExprKind::Call(call) => StmtKind::Call { call: *call, alternate_returns: Vec::new() },
            _ => unreachable!("the subroutine `{name}` gave a value"),
        })
    }

    /// The call of a subroutine comes back as an expression too.
    fn intrinsic(
        &mut self,
        name: &str,
        actuals: Vec<Actual<'a>>,
        is_function: bool,
        span: Span,
    ) -> Res<Expr> {
        let library = if is_function { find_function(name) } else { find_subroutine(name) };
        let rows = match (rows_of(name), library) {
            (Some((rows, _)), _) if (rows[0].gives != Gives::Nothing) == is_function => rows,
            (_, Some(row)) => return self.library_call(row, actuals, span),

            _ => bail!(
                self,
                span,
                "the intrinsic `{name}` is not a {}",
                if is_function { "function" } else { "subroutine" }
            ),
        };
        let mut forms = rows
            .iter()
            .map(|row| arrange(name, row, &actuals, span).map(|arguments| (row, arguments)));
        let first = forms.next().ok_or(Reported)?;
        let (row, mut arguments) = first
            .or_else(|error| forms.find(Result::is_ok).unwrap_or(Err(error)))
            .map_err(|error| self.report(error))?;
        for (param, actual) in &arguments {
            if let Some(actual) = actual {
                self.check_intrinsic_argument(
                    name,
                    param,
                    &actual.value,
                    arguments[0].1.as_ref().map(|first| &first.value),
                )?;
            }
        }
        let given =
            arguments.iter().filter_map(|(param, actual)| Some((param.keyword, actual.as_ref()?)));
        self.check_intrinsic_reference(&Arguments {
            intrinsic: name,
            given: given.collect(),
            span,
        })?;
        self.make_agree(name, &mut arguments)?;
        let mut site = self.site(row, arguments, span)?;
        if images::has_row(row) {
            self.check_image_arguments(name, row, &site)?;
            if self.program.has_many_images {
                match self.on_many_images(name, site)? {
                    Ok(reference) => return Ok(reference),
                    Err(unchanged) => site = unchanged,
                }
            }
        }
        match row.action {
            Action::Keep(intrinsic) => site.keep(self, intrinsic),
            Action::Model(value) => Ok(Expr::scalar(value(site[0].ty), site.ty, span)),
            Action::Rewrite(rewrite) => rewrite(self, site),
            Action::Written => site.call(self, name),
        }
    }

    fn check_intrinsic_argument(
        &self,
        name: &str,
        param: &Param,
        value: &Expr,
        first: Option<&Expr>,
    ) -> Res<()> {
        let refuse = |need: String| {
            Err(self.error(
                value.span,
                format!("the argument `{}` of `{name}` must be {need}", param.keyword),
            ))
        };
        let first = first.unwrap_or(value);
        if param.role != Role::Inquired
            || matches!(value.kind, ExprKind::Intrinsic(Intrinsic::Conditional, _))
        {
            self.check_value(value)?;
        }
        let is_hollerith = param.role == Role::Converted
            && value.as_constant().is_some()
            && value.ty == Type::Character(1);
        if !param.types.contains(Types::of(value.ty)) && !is_hollerith {
            return refuse(format!("{}, not {}", param.types.describe(), self.describe(value.ty)));
        }
        if !(param.ranks.0..=param.ranks.1).contains(&value.rank)
            && !self.program.is_assumed_rank(value)
        {
            let need = match param.ranks {
                (lowest, highest) if lowest == highest => describe_rank(lowest),
                _ if value.rank == 0 => "an array".into(),
                _ => "of a lower rank".into(),
            };
            return refuse(format!("{need}, not {}", describe_rank(value.rank)));
        }
        match param.role {
            Role::Follows if !self.same_type(first.ty, value.ty) => {
                refuse(format!("{}, not {}", self.describe(first.ty), self.describe(value.ty)))
            }
            Role::Dim
                if first.rank > 0
                    && value.as_integer().is_some_and(|dim| dim < 1 || dim > first.rank.into()) =>
            {
                refuse(format!("between 1 and {}", first.rank))
            }
            Role::PerLane if value.rank != 0 && value.rank + 1 != first.rank => {
                refuse("a scalar, or have one dimension fewer than the array".into())
            }
            Role::Mask => self.conform([first, value]).map(drop),
            Role::Written => self.check_definable(value),
            Role::Kind => self.check_constant(value),
            _ => Ok(()),
        }
    }

    /// The value of a type with length parameters is put together from its components.
    fn check_measurable(&self, data: &Expr) -> Res<()> {
        let what = match data.ty {
            ty if !self.program.has_automatic_parts(ty) => return Ok(()),
            ty if ty.is_polymorphic() => "is polymorphic",
            ty if self.program.has_indirect_parts(ty) => "has allocatable or pointer components",
            _ if self.program.is_assumed_rank(data) => "has an assumed rank",
            _ => return Ok(()),
        };
        let what =
            format!("the size or bytes of an object that has length parameters and {what} are");
        Err(self.unsupported(data.span, &what))
    }

    fn make_agree(&self, name: &str, arguments: &mut [(Param, Option<Actual>)]) -> Res<()> {
        let agreeing = arguments.iter_mut().filter(|(param, _)| param.role == Role::Agrees);
        let mut agreeing: Vec<_> = agreeing.filter_map(|(_, actual)| actual.as_mut()).collect();
        let has_typed = agreeing.iter().any(|actual| !actual.form.is_typeless());
        let mut common = None;
        for Actual { value, .. } in agreeing
            .iter()
            .filter(|actual| !has_typed || !actual.form.is_typeless())
            .map(|actual| &**actual)
        {
            let so_far = common.unwrap_or(value.ty);
            common = common_type(so_far, value.ty)
                .or(self.same_type(so_far, value.ty).then_some(so_far));
            if common.is_none() {
                bail!(
                    self,
                    value.span,
                    "this argument of `{name}` is {}, but an earlier one is {}",
                    self.describe(value.ty),
                    self.describe(so_far)
                );
            }
        }
        let Some(common) = common else { return Ok(()) };
        for actual in agreeing.iter_mut().filter(|actual| actual.value.ty != common) {
            **actual = Actual::from(
                self.convert_assigned(self.give_type(actual.clone(), common)?, common)?,
            );
        }
        Ok(())
    }

    fn site(&self, row: &Row, arguments: Vec<(Param, Option<Actual>)>, span: Span) -> Res<Site> {
        let values = || arguments.iter().filter_map(|(_, actual)| Some(&actual.as_ref()?.value));
        let with_role = |role| {
            arguments
                .iter()
                .find(|(param, _)| param.role == role)
                .and_then(|(_, actual)| actual.as_ref())
        };
        let (first, first_rank) =
            values().next().map_or((Type::Assumed, 0), |first| (first.ty, first.rank));
        let mut ty = match (row.gives, first) {
            (Gives::RealOfFirst | Gives::Real, Type::Complex(kind)) => Type::Real(kind),
            (Gives::First | Gives::RealOfFirst, _) => first,
            (Gives::Last, _) => values().next_back().map_or(first, |last| last.ty),
            (Gives::Nothing, _) => Type::Assumed,
            (Gives::Integer, _) => self.default_integer(),
            (Gives::IntegerOfKind(kind), _) => Type::Integer(kind),
            (Gives::Real, _) => self.default_real(),
            (Gives::Double, _) => self.double_precision(),
            (Gives::Complex, _) => Type::Complex(self.default_real().kind()),
            (Gives::DoubleComplex, _) => Type::Complex(self.double_precision().kind()),
            (Gives::Logical, _) => self.default_logical(),
            (Gives::Character, _) => Type::Character(1),
        };
        if let Some(Actual { value, .. }) = with_role(Role::Kind) {
            ty = self.with_kind(ty, value.as_integer().ok_or(Reported)?, value.span)?;
        }
        let rank = match (row.ranked, with_role(Role::Dim).is_some()) {
            (Ranked::Elemental, _) => self.conform(values())?,
            (Ranked::Fixed(rank), _) => rank,
            (Ranked::As(position), _) => values().nth(position).map_or(0, |value| value.rank),
            (Ranked::Reduced | Ranked::Located, true) => first_rank - 1,
            (Ranked::Reduced, false) | (Ranked::PerDimension, true) => 0,
            (Ranked::Located | Ranked::PerDimension, false) => 1,
        };
        let part = if let Type::Complex(kind) = ty { Type::Real(kind) } else { ty };
        let value = |(param, actual): (Param, Option<Actual>)| match actual {
            Some(actual) if param.role == Role::Converted => self.give_type(actual, part).map(Some),
            actual => Ok(actual.map(|actual| actual.value)),
        };
        let arguments = arguments
            .into_iter()
            .filter(|(param, _)| param.role != Role::Kind)
            .map(value)
            .collect::<Res<_>>()?;
        Ok(Site { arguments, ty, rank, span })
    }
}

/// Pairs each of a row's parameters with its argument.
fn arrange<'a>(
    name: &str,
    row: &Row,
    actuals: &[Actual<'a>],
    span: Span,
) -> Result<Vec<(Param, Option<Actual<'a>>)>, Diagnostic> {
    let mut params = row.params.to_vec();
    let mut keywords: Vec<_> = params.iter().map(|param| param.keyword).collect();
    // MAX and its kin take A3, A4 and so on, by position or by keyword.
    if keywords == ["a1", "a2"] {
        let is_further = |keyword: &str| {
            keyword
                .strip_prefix('a')
                .and_then(|digits| digits.parse::<u32>().ok())
                .is_some_and(|number| number > 2)
        };
        for actual in
            actuals.iter().enumerate().filter_map(|(position, actual)| match actual.keyword {
                Some(keyword) => is_further(&keyword.text).then_some(keyword.text.as_str()),
                None => (position >= 2).then_some("a3"),
            })
        {
            keywords.push(actual);
            params.push(Param { keyword: "a3", ..table::EXTREMES[1] });
        }
    }
    // A mask can take the place of DIM.
    let dim = params.iter().position(|param| param.role == Role::Dim).filter(|&dim| {
        params.get(dim + 1).is_some_and(|next| next.role == Role::Mask)
            && actuals.get(dim).is_some_and(|actual| {
                actual.keyword.is_none() && matches!(actual.value.ty, Type::Logical(_))
            })
    });
    let mut dummies: Vec<_> =
        keywords.into_iter().zip(params.iter().map(|param| param.is_optional)).collect();
    dim.map(|dim| dummies.remove(dim));
    let mut positions = associate(name, &dummies, actuals, span)?;
    if let Some(dim) = dim {
        positions.insert(dim, None);
    }
    Ok(params
        .into_iter()
        .zip(positions.into_iter().map(|position| Some(actuals[position?].clone())))
        .collect())
}

impl Site {
    fn keep(self, analyser: &Analyser, intrinsic: Intrinsic) -> Res<Expr> {
        if matches!(intrinsic, Intrinsic::Transfer | Intrinsic::StorageSize | Intrinsic::Sizeof) {
            for data in self.arguments.iter().flatten() {
                analyser.check_measurable(data)?;
            }
        }
        analyser.build(
            self.ty,
            self.rank,
            self.span,
            ExprKind::Intrinsic(intrinsic, self.arguments),
        )
    }

    /// A call of a procedure that is written in Fortran, for the kinds of these arguments.
    fn call(self, analyser: &mut Analyser, name: &str) -> Res<Expr> {
        let span = self.span;
        let types = [Some(self.ty)]
            .into_iter()
            .chain(self.arguments.iter().map(|argument| Some(argument.as_ref()?.ty)));
        let kinds: Vec<Kind> = types.map(|ty| ty.map_or(4, Type::kind)).collect();
        let callee = Callee { interface: analyser.written_intrinsic(name, &kinds)?, through: None };
        let absent = || Actual {
            form: Form::Absent,
            ..Expr { kind: ExprKind::Null, ty: Type::Assumed, rank: 0, span }.into()
        };
        let actuals = self
            .arguments
            .into_iter()
            .map(|argument| argument.map_or_else(absent, Actual::from))
            .collect();
        if self.ty != Type::Assumed {
            return analyser.function_reference(callee, actuals, span);
        }
        let (call, rank, _) = analyser.call(callee, actuals, span)?;
        Ok(Expr { kind: ExprKind::Call(Box::new(call)), ty: self.ty, rank, span })
    }

    fn optional(&self, position: usize) -> Option<&Expr> {
        self.arguments.get(position)?.as_ref()
    }
}

/// An argument that is not optional.
impl std::ops::Index<usize> for Site {
    type Output = Expr;
    fn index(&self, position: usize) -> &Expr {
        self.optional(position).expect("required arguments are present")
    }
}
