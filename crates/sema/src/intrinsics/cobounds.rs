//! The intrinsics that count images by the cobounds of a coarray.

use super::row::Site;
use crate::prelude::*;
use BinaryOp::{Add, Divide, Multiply, Subtract};

struct Codimension {
    lower: Expr,
    upper: Expr,
    /// The number of images in one step along it.
    stride: Expr,
}

impl Analyser<'_> {
    fn arithmetic(&self, left: &Expr, op: BinaryOp, right: &Expr) -> Res<Expr> {
        self.operation(op, left.clone(), right.clone(), left.span)
    }

    fn coextent(&self, codimension: &Codimension) -> Res<Expr> {
        let distance = self.arithmetic(&codimension.upper, Subtract, &codimension.lower)?;
        self.arithmetic(&distance, Add, &Expr::index(1, distance.span))
    }

    /// THIS_IMAGE or NUM_IMAGES.
    fn ask_team(&self, inquiry: Intrinsic, team: Option<&Expr>, span: Span) -> Expr {
        if !self.program.has_many_images {
            return self.integer(1, span);
        }
        let kind = ExprKind::Intrinsic(inquiry, vec![team.cloned()]);
        Expr { kind, ty: self.default_integer(), rank: 0, span }
    }

    /// The number of whole steps that the images before this one fill.
    fn steps_to(&self, image: &Expr, codimension: &Codimension) -> Res<Expr> {
        let before = self.arithmetic(image, Subtract, &Expr::index(1, image.span))?;
        match before.as_integer() {
            Some(0) => Ok(before),
            _ => self.arithmetic(&before, Divide, &codimension.stride),
        }
    }

    /// The last reaches as far as the images of the current team do.
    fn codimensions(&self, coarray: &Expr) -> Res<Vec<Codimension>> {
        if self.corank_of(coarray) == 0 {
            bail!(self, coarray.span, "{} is not a coarray", self.quote(coarray));
        }
        let mut all: Vec<Codimension> = Vec::new();
        for [lower, upper] in self.cobounds(coarray).as_chunks().0 {
            let stride = match all.last() {
                Some(inner) => self.arithmetic(&inner.stride, Multiply, &self.coextent(inner)?)?,
                None => Expr::index(1, coarray.span),
            };
            all.push(Codimension { lower: lower.clone(), upper: upper.clone(), stride });
        }
        if let Some(last) = all.last_mut() {
            let count = self.ask_team(Intrinsic::NumImages, None, coarray.span);
            last.upper = self.arithmetic(&last.lower, Add, &self.steps_to(&count, last)?)?;
        }
        Ok(all)
    }

    /// A vector of these answers, or with DIM one of them.
    fn per_codimension(&self, site: &Site, answers: Vec<Expr>) -> Res<Expr> {
        let Site { ty, span, .. } = *site;
        let corank = answers.len() as i128;
        let item = |answer| self.convert(answer, ty).map(ListItem::Value);
        let items = answers.into_iter().map(item).collect::<Res<_>>()?;
        let all = self.build(ty, 1, span, ExprKind::Array { items, length: None })?;
        let Some(dim) = site.optional(1) else { return Ok(all) };
        self.check_scalar_integer(dim, "DIM")?;
        if dim.as_integer().is_some_and(|dim| !(1..=corank).contains(&dim)) {
            bail!(self, dim.span, "DIM must be between 1 and {corank}");
        }
        let subscripts = vec![Subscript::Index(dim.clone())];
        let one =
            self.build(ty, 0, span, ExprKind::Subscript { base: Box::new(all), subscripts })?;
        self.build(ty, 0, span, ExprKind::Parenthesised(Box::new(one)))
    }
}

pub(super) fn lcobound(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let all = analyser.codimensions(&site[0])?;
    analyser.per_codimension(&site, all.into_iter().map(|each| each.lower).collect())
}

pub(super) fn ucobound(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let all = analyser.codimensions(&site[0])?;
    analyser.per_codimension(&site, all.into_iter().map(|each| each.upper).collect())
}

pub(super) fn coshape(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let all = analyser.codimensions(&site[0])?;
    let extents = all.iter().map(|each| analyser.coextent(each)).collect::<Res<_>>()?;
    analyser.per_codimension(&site, extents)
}

pub(super) fn num_images(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    Ok(analyser.ask_team(Intrinsic::NumImages, site.optional(0), site.span))
}

pub(super) fn this_image(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    // A team may stand in the place of either other argument.
    let is_team = |value: &mut Expr| analyser.image_type_name(value.ty) == Some("team_type");
    let team = site.arguments.iter_mut().rev().find_map(|argument| argument.take_if(is_team));
    team.iter().try_for_each(|team| analyser.check_image_type(team, "team_type"))?;
    let image = analyser.ask_team(Intrinsic::ThisImage, team.as_ref(), site.span);
    let coarray = match (site.optional(0), site.optional(1)) {
        (Some(coarray), _) => coarray,
        (None, Some(dim)) => bail!(analyser, dim.span, "THIS_IMAGE takes DIM only with a coarray"),
        (None, None) => return Ok(image),
    };
    let all = analyser.codimensions(coarray)?;
    let mut cosubscripts = Vec::new();
    for (position, codimension) in all.iter().enumerate() {
        let mut steps = analyser.steps_to(&image, codimension)?;
        if position + 1 < all.len() && steps.as_integer().is_none() {
            let operands = vec![steps.into(), analyser.coextent(codimension)?.into()];
            steps = analyser.intrinsic_function("mod", operands, site.span)?;
        }
        cosubscripts.push(analyser.arithmetic(&codimension.lower, Add, &steps)?);
    }
    analyser.per_codimension(&site, cosubscripts)
}

pub(super) fn image_index(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let span = site.span;
    let all = analyser.codimensions(&site[0])?;
    let corank = all.len() as u64;
    if analyser.program.constant_size(&site[1]).is_some_and(|size| size != corank) {
        bail!(analyser, site[1].span, "SUB must have {corank} elements, one for each codimension");
    }
    let wide = Site { arguments: Vec::new(), ty: Type::Integer(8), rank: 1, span };
    let (lower, upper) = all.into_iter().map(|each| (each.lower, each.upper)).unzip();
    let lower = analyser.per_codimension(&wide, lower)?;
    if !analyser.program.has_many_images {
        let same = analyser.arithmetic(&lower, BinaryOp::Compare(Comparison::Equal), &site[1])?;
        let is_first = analyser.intrinsic_function("all", vec![same.into()], span)?;
        return analyser.convert(is_first, analyser.default_integer());
    }
    let upper = analyser.per_codimension(&wide, upper)?;
    let count = analyser.ask_team(Intrinsic::NumImages, site.optional(2), span);
    let arguments = [site[1].clone(), lower, upper, count].map(Some).into();
    Site { arguments, ..site }.call(analyser, "index_of_image")
}
