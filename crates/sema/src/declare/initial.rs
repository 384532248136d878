//! Initial values, from initialisers to the images of static areas.

use crate::constant::{ImageBuilder, element_count};
use crate::fold::LARGEST_BYTES;
use crate::prelude::*;
use ferrotran_abi::descriptor;
use std::collections::BTreeMap;

/// The file's static storage, while it is being filled.
#[derive(Default)]
pub(crate) struct Statics {
    /// By link name.
    pub areas: FxHashMap<String, AreaId>,
    /// What initialisers and DATA have given to variables that have no place yet.
    variable_pieces: FxHashMap<VariableId, Vec<(u64, ImageBuilder)>>,
    /// Each with its offset and the variable it belongs to. Later pieces cover earlier ones.
    area_pieces: indexmap::IndexMap<AreaId, Vec<(u64, Image, VariableId)>>,
    /// The strings of which DATA gives a part, by their offsets in their variables.
    partial_strings: FxHashMap<VariableId, BTreeMap<u64, PartialString>>,
    /// The same, by their offsets in their areas.
    placed_strings: FxHashMap<AreaId, BTreeMap<u64, PartialString>>,
}

#[derive(Clone, Copy)]
struct PartialString {
    variable: VariableId,
    bytes: u64,
    kind: Kind,
}

impl Statics {
    /// Where to write the initial value of a variable from `offset` on.
    pub(super) fn piece(&mut self, variable: VariableId, offset: u64) -> &mut ImageBuilder {
        let pieces = self.variable_pieces.entry(variable).or_default();
        if pieces.last().is_none_or(|(start, piece)| start + piece.size() != offset) {
            pieces.push((offset, ImageBuilder::default()));
        }
        let last = pieces.len() - 1;
        &mut pieces[last].1
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn initialise(
        &mut self,
        id: VariableId,
        initializer: &'a ast::Initializer,
    ) -> Res<()> {
        let Variable { name, span, object, .. } = self.program.variables[id].clone();
        if let (ast::Initializer::Value(value), true) =
            (initializer, self.needs_construction(&object))
        {
            let value = self.expr_for(value, object.ty)?;
            self.conform([&self.variable_expr(id, span), &value])?;
            self.program.startup.push(self.constructing(
                Intrinsic::Construct,
                self.variable_expr(id, span),
                value,
            ));
            return Ok(());
        }
        let value =
            self.initializer_value(&ast::Name { text: name, span }, &object, initializer)?;
        if let Some(constant) = self.static_value(&value)? {
            self.statics.piece(id, 0).constant(&constant, object.ty, &self.program);
        }
        Ok(())
    }

    /// A constant that fits the object; or, for a pointer, `NULL()` or the initial target.
    pub(super) fn initializer_value(
        &mut self,
        name: &ast::Name,
        object: &Object,
        initializer: &'a ast::Initializer,
    ) -> Res<Expr> {
        let value = match (initializer, object.indirection) {
            (ast::Initializer::Pointer(target), Indirection::Pointer) => {
                let target = self.requiring_constant(|this| this.any_expr(target))?;
                return self.pointer_target(object, target, false);
            }
            (ast::Initializer::Pointer(_), _) => bail!(
                self,
                name.span,
                "`{}` is not a pointer, so it is initialised with `=`",
                name.text
            ),
            (_, Indirection::Pointer) => bail!(
                self,
                name.span,
                "`{}` is a pointer, so it is initialised with `=>`",
                name.text
            ),
            (_, Indirection::Allocatable) => bail!(
                self,
                name.span,
                "`{}` is allocatable, so it cannot be initialised",
                name.text
            ),
            (ast::Initializer::Value(value), _) => self.constant_for(value, object.ty)?,
            (ast::Initializer::Data(values), _) => self.data_initializer(name, object, values)?,
        };
        Ok(Expr::constant(self.fit_constant(&value, object, &name.text)?, object.ty, value.span))
    }

    /// Gives a constant of the object's type the object's shape and length.
    pub fn fit_constant(&self, value: &Expr, object: &Object, name: &str) -> Res<Constant> {
        let constant = value.as_constant().ok_or(Reported)?;
        if value.rank != 0 && value.rank != object.shape.rank() {
            bail!(
                self,
                value.span,
                "`{name}` has rank {}, but this value has rank {}",
                object.shape.rank(),
                value.rank
            );
        }
        let (Some((lower, extents)), Some(size)) =
            (object.shape.constant_bounds(), self.program.element_size(object))
        else {
            bail!(
                self,
                value.span,
                "`{name}` cannot be given this value, as its bounds or length are not constant"
            );
        };
        if value.rank != 0 && constant.extents() != extents {
            bail!(
                self,
                value.span,
                "`{name}` has shape {extents:?}, but this value has shape {:?}",
                constant.extents()
            );
        }
        self.check_size(size.saturating_mul(element_count(&extents)), name, value.span)?;
        let fitted = match object.length {
            Some(Length::Constant(length)) => self.with_length(constant, length, value.span)?,
            _ => constant.clone(),
        };
        let fitted = if value.rank == 0 {
            Constant::splat(extents, fitted.element(0).clone())
        } else {
            fitted
        };
        Ok(fitted.with_lower_bounds(lower))
    }

    /// Cuts or pads each element of a character constant.
    pub fn with_length(&self, constant: &Constant, length: u64, span: Span) -> Res<Constant> {
        if length == constant.length() {
            return Ok(constant.clone());
        } else if length.saturating_mul(constant.runs().len() as u64) > LARGEST_BYTES {
            bail!(
                self,
                span,
                "this constant is too large: the limit is {LARGEST_BYTES} characters"
            );
        }
        let mut elements = Elements::default();
        constant.runs().for_each(|(value, count)| elements.push(value.with_length(length), count));
        Ok(Constant::array(constant.extents().to_vec(), length, elements))
    }

    /// What is stored for a constant, an initial target or (as `None`) a null pointer.
    pub fn static_value(&mut self, value: &Expr) -> Res<Option<Constant>> {
        let (link_name, offset) = match value.kind {
            ExprKind::Constant(ref constant) => return Ok(Some(constant.clone())),
            ExprKind::Null => return Ok(None),
            _ if value.rank > 0
                || value.ty.is_polymorphic()
                || matches!(value.ty, Type::Character(_)) =>
            {
                return Ok(Some(Scalar::Descriptor(self.static_descriptor(value)?.into()).into()));
            }
            ExprKind::Procedure(id) => {
                if self.program.procedures[id].convention == Convention::C {
                    self.complete_procedure(id)?;
                }
                if matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. }) {
                    bail!(self, value.span, "an internal procedure cannot be an initial target");
                }
                (&self.program.procedures[id].link_name, 0)
            }
            _ => {
                let (id, within) = self.first_byte(value)?;
                let (area, offset) = self.static_place(id, value.span)?;
                (&self.program.areas[area].link_name, offset as i64 + within)
            }
        };
        Ok(Some(Scalar::Address { link_name: link_name.as_str().into(), offset }.into()))
    }

    /// The descriptor of a pointer with this initial target.
    fn static_descriptor(&mut self, target: &Expr) -> Res<Image> {
        let data = if let ExprKind::Convert(inner) = &target.kind { inner } else { target };
        let places = self.places(data, false, true)?;
        let (area, start) = self.static_place(places.variable, data.span)?;
        let size = self.element_bytes(data);
        let element = |position: u64| {
            let run = places.offsets.get(position.checked_div(places.count)? as usize)?;
            Some(run + (position % places.count) as i64 * size)
        };
        let first = element(0).unwrap_or(0);
        let address = |link_name: String, offset| Image(vec![Run::Address { link_name, offset }]);
        let mut image = ImageBuilder::default();
        image.repeat(&address(self.program.areas[area].link_name.clone(), start as i64 + first), 1);
        image.bytes(&size.to_le_bytes());
        image.bytes(&descriptor::VERSION.to_le_bytes());
        image.bytes(&[data.rank, descriptor::Attribute::Pointer as u8]);
        let code =
            data.ty.intrinsic().map(|(category, kind)| descriptor::type_code(category, kind));
        image.bytes(&code.unwrap_or(descriptor::TYPE_STRUCT).to_le_bytes());
        let mut step = 1;
        for (axis, extent) in self.program.constant_extents(data).into_iter().enumerate() {
            let Some(extent) = extent else {
                bail!(self, data.span, "the bounds of an initial target must be constant")
            };
            let lower = self.program.constant_lower_bound(data, axis).unwrap_or(1) as i64;
            let stride = element(step).map_or(size, |next| next - first);
            image.bytes(&[lower, extent as i64, stride].map(i64::to_le_bytes).concat());
            step *= extent;
        }
        if target.ty.is_polymorphic() {
            image.repeat(&address(self.program.record_name(data.ty), 0), 1);
        }
        image.pad_to(descriptor::size(data.rank.into(), true));
        Ok(image.finish())
    }

    /// What nothing else initialises of these strings will be blank.
    pub(super) fn note_partial_strings(&mut self, strings: &Expr) -> Res<()> {
        let places = self.places(strings, false, true)?;
        let bytes = self.element_bytes(strings) as u64 * places.count;
        let string = PartialString { variable: places.variable, bytes, kind: strings.ty.kind() };
        let noted = self.statics.partial_strings.entry(places.variable).or_default();
        noted.extend(places.offsets.iter().map(|&offset| (offset as u64, string)));
        Ok(())
    }

    /// Moves a variable's initial value to its area.
    pub(super) fn initialise_area(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        let Storage::InArea { area, offset } = variable.storage else { return };
        if self.program.areas[area].class == AreaClass::Stack {
            return;
        }
        for (start, string) in self.statics.partial_strings.remove(&id).unwrap_or_default() {
            self.statics.placed_strings.entry(area).or_default().insert(offset + start, string);
        }
        let explicit = self.statics.variable_pieces.remove(&id).unwrap_or_default();
        let size = self.program.storage_of(&variable.object).map(|storage| storage.0);
        let is_covered = matches!(&explicit[..], [(0, piece)] if Some(piece.size()) == size);
        let default = self.default_value(&variable.object).filter(|_| !is_covered);
        let default = default.map(|default| (0, default.image(variable.object.ty, &self.program)));
        let pieces = default
            .into_iter()
            .chain(explicit.into_iter().map(|(start, piece)| (start, piece.finish())));
        for (start, image) in pieces {
            self.statics.area_pieces.entry(area).or_default().push((offset + start, image, id));
        }
    }

    /// Two variables that start at one place cannot be given different values.
    fn check_shared_values(&self, pieces: &[(u64, Image, VariableId)]) {
        let mut seen = FxHashMap::default();
        for (offset, image, id) in
            pieces.iter().filter(|piece| pieces.len() > 1 && piece.1.size() <= LARGEST_BYTES)
        {
            let (first_image, first) = *seen.entry(offset).or_insert((image, id));
            if first != id
                && let Some((own, other)) = image.to_bytes().zip(first_image.to_bytes())
                && own.iter().zip(other).any(|(own, other)| *own != other)
            {
                let [own, other] = [id, first].map(|id| &self.program.variables[*id]);
                let message = format!(
                    "`{}` shares its storage with `{}`, but has another initial value",
                    own.name, other.name
                );
                self.report(
                    Diagnostic::error(own.span, message).with_label(other.span, "the other one"),
                );
            }
        }
    }

    /// Joins the pieces of each area, once every scope has added to COMMON.
    pub fn finish_areas(&mut self) {
        for (area, mut pieces) in std::mem::take(&mut self.statics.area_pieces) {
            self.check_shared_values(&pieces);
            if let Some(strings) = self.statics.placed_strings.remove(&area) {
                pieces.extend(blanks_between(&pieces, &strings));
            }
            let size = self.program.areas[area].size;
            match side_by_side(&pieces, size).or_else(|| painted(&pieces, size)) {
                Some(image) if size > Image::LARGEST_STORED && !image.is_zero() => {
                    let Variable { name, span, .. } = &self.program.variables[pieces[0].2];
                    let limit = Image::LARGEST_STORED;
                    let message = format!(
                        "the initial value of `{name}` needs {size} bytes in the object file: the limit is {limit}"
                    );
                    self.error(*span, message);
                }
                Some(image) => self.program.areas[area].initial = Some(image),
                None => {
                    let variable = &self.program.variables[pieces[0].2];
                    self.error(
                        variable.span,
                        format!("part of `{}` is initialised more than once", variable.name),
                    );
                }
            }
        }
    }
}

/// Pieces of blanks for all of the strings that the other pieces leave out.
fn blanks_between(
    pieces: &[(u64, Image, VariableId)],
    strings: &BTreeMap<u64, PartialString>,
) -> Vec<(u64, Image, VariableId)> {
    let mut given: Vec<_> = pieces.iter().map(|(start, image, _)| (*start, image.size())).collect();
    given.sort_unstable();
    let mut given = given.into_iter().peekable();
    let mut blanks = Vec::new();
    let mut position = 0;
    for (&start, string) in strings {
        let end = start + string.bytes;
        let blank = u32::from(b' ').to_le_bytes()[..string.kind.into()].to_vec();
        let blank = Image(vec![Run::Bytes(blank)]);
        position = position.max(start);
        while position < end {
            let (next, size) = given.next_if(|&(next, _)| next < end).unwrap_or((end, 0));
            if next > position {
                let mut gap = ImageBuilder::default();
                gap.repeat(&blank, (next - position) / u64::from(string.kind));
                blanks.push((position, gap.finish(), string.variable));
            }
            position = position.max(next + size);
        }
    }
    blanks
}

/// The image of pieces that do not overlap.
fn side_by_side(pieces: &[(u64, Image, VariableId)], size: u64) -> Option<Image> {
    let mut sorted: Vec<_> = pieces.iter().collect();
    sorted.sort_by_key(|piece| piece.0);
    let mut builder = ImageBuilder::default();
    for (offset, image, _) in sorted {
        if *offset < builder.size() {
            return None;
        }
        builder.pad_to(*offset);
        builder.repeat(image, 1);
    }
    builder.pad_to(size);
    Some(builder.finish())
}

/// The image of overlapping pieces, which old programs have, if they are plain bytes.
fn painted(pieces: &[(u64, Image, VariableId)], size: u64) -> Option<Image> {
    let mut bytes = (size <= LARGEST_BYTES).then(|| vec![0; size as usize])?;
    for (offset, image, _) in pieces {
        let piece = image.to_bytes()?;
        bytes.get_mut(*offset as usize..)?.get_mut(..piece.len())?.copy_from_slice(&piece);
    }
    let mut builder = ImageBuilder::default();
    builder.bytes(&bytes);
    Some(builder.finish())
}
