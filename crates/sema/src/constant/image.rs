//! Constants as bytes in memory.

use super::{Constant, Elements, Float, Scalar, element_count};
use crate::program::{Image, Indirection, Program, Run, Type};

/// Repeats and stretches of zeros up to this many bytes are written out, so that a table of mixed
/// values stays one run.
const INLINE_BYTES: u64 = 64;

/// Appends to an image, merging neighbouring runs.
#[derive(Default)]
pub(crate) struct ImageBuilder {
    runs: Vec<Run>,
    size: u64,
}

impl ImageBuilder {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn finish(self) -> Image {
        Image(self.runs)
    }

    pub fn zeros(&mut self, count: u64) {
        self.size += count;
        match self.runs.last_mut() {
            _ if count == 0 => {}
            Some(Run::Zeros(before)) => *before += count,
            Some(Run::Bytes(bytes)) if count <= INLINE_BYTES => {
                bytes.resize(bytes.len() + count as usize, 0);
            }
            _ => self.runs.push(Run::Zeros(count)),
        }
    }

    pub fn pad_to(&mut self, size: u64) {
        self.zeros(size.saturating_sub(self.size));
    }

    pub fn bytes(&mut self, new: &[u8]) {
        if new.iter().all(|&byte| byte == 0) {
            return self.zeros(new.len() as u64);
        }
        self.size += new.len() as u64;
        match self.runs.last_mut() {
            Some(Run::Bytes(bytes)) => bytes.extend_from_slice(new),
            Some(last @ &mut Run::Zeros(count)) if count <= INLINE_BYTES => {
                *last = Run::Bytes([&vec![0; count as usize], new].concat());
            }
            _ => self.runs.push(Run::Bytes(new.to_vec())),
        }
    }

    pub fn repeat(&mut self, image: &Image, count: u64) {
        let size = image.size() * count;
        if image.is_zero() {
            return self.zeros(size);
        }
        if count > 1 && size > INLINE_BYTES {
            self.size += size;
            return self.runs.push(Run::Repeat { count, image: image.clone() });
        }
        for run in (0..count).flat_map(|_| &image.0) {
            match run {
                Run::Zeros(count) => self.zeros(*count),
                Run::Bytes(bytes) => self.bytes(bytes),
                Run::Repeat { .. } | Run::Address { .. } => {
                    self.size += run.size();
                    self.runs.push(run.clone());
                }
            }
        }
    }

    fn float(&mut self, value: Float, program: &Program) {
        let size = program.size_of(Type::Real(value.kind()));
        self.bytes(&value.bits().to_le_bytes()[..size as usize]);
    }

    pub fn scalar(&mut self, value: &Scalar, ty: Type, program: &Program) {
        let size = program.size_of(ty);
        match value {
            Scalar::Integer(value) => self.bytes(&value.to_le_bytes()[..size as usize]),
            Scalar::Real(value) => self.float(*value, program),
            Scalar::Complex(real, imaginary) => {
                self.float(*real, program);
                self.float(*imaginary, program);
            }
            Scalar::Text(text) => {
                let codes =
                    text.iter().flat_map(|c| c.to_le_bytes().into_iter().take(size as usize));
                self.bytes(&codes.collect::<Vec<_>>());
            }
            Scalar::Structure(values) => {
                let Type::Derived(derived) = ty else { unreachable!("a structure of type {ty:?}") };
                let start = self.size;
                let components = &program.derived_types[derived].components;
                let mut parts: Vec<_> = components.iter().zip(&**values).collect();
                // The components of a union are not in the order of their offsets, and may overlap.
                parts.sort_by_key(|(component, _)| component.offset);
                for (component, value) in parts {
                    if let Some(value) =
                        value.as_ref().filter(|_| self.size <= start + component.offset)
                    {
                        self.pad_to(start + component.offset);
                        self.constant(value, component.object.ty, program);
                    }
                }
                self.pad_to(start + size);
            }
            Scalar::Descriptor(image) => self.repeat(image, 1),
            Scalar::Address { link_name, offset } => {
                let run = Run::Address { link_name: link_name.to_string(), offset: *offset };
                self.size += run.size();
                self.runs.push(run);
            }
        }
    }

    pub fn constant(&mut self, constant: &Constant, ty: Type, program: &Program) {
        for (value, count) in constant.runs() {
            if count == 1 {
                self.scalar(value, ty, program);
            } else {
                let mut element = ImageBuilder::default();
                element.scalar(value, ty, program);
                self.repeat(&element.finish(), count);
            }
        }
    }
}

impl Constant {
    /// The bytes of this value, which is of type `ty`.
    pub fn image(&self, ty: Type, program: &Program) -> Image {
        let mut builder = ImageBuilder::default();
        builder.constant(self, ty, program);
        builder.finish()
    }

    /// The value whose image starts `bytes`, which are enough for it. `None` if the type has an
    /// allocatable or pointer part.
    pub(crate) fn from_bytes(
        bytes: &[u8],
        ty: Type,
        length: u64,
        extents: Vec<u64>,
        program: &Program,
    ) -> Option<Constant> {
        let size = program.size_of(ty) * if matches!(ty, Type::Character(_)) { length } else { 1 };
        let element =
            |index: u64| decode(&bytes[(index * size) as usize..][..size as usize], ty, program);
        let elements = (0..element_count(&extents)).map(element).collect::<Option<Elements>>()?;
        Some(Constant::array(extents, length, elements))
    }
}

fn decode(bytes: &[u8], ty: Type, program: &Program) -> Option<Scalar> {
    let unsigned =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
    let float = |bytes: &[u8]| Float::from_bits(ty.kind(), unsigned(&bytes[..ty.kind().into()]));
    Some(match ty {
        Type::Integer(kind) | Type::Logical(kind) => {
            Scalar::Integer(super::wrap(unsigned(bytes) as i128, kind))
        }
        Type::Real(_) => Scalar::Real(float(bytes)),
        Type::Complex(_) => Scalar::Complex(float(bytes), float(&bytes[bytes.len() / 2..])),
        Type::Character(kind) => {
            Scalar::Text(bytes.chunks(kind.into()).map(|code| unsigned(code) as u32).collect())
        }
        Type::Derived(id) => {
            let values = program.derived_types[id].components.iter().map(|component| {
                let object = Some(&component.object)
                    .filter(|object| object.indirection == Indirection::Direct)?;
                let (lower, extents) = object.shape.constant_bounds()?;
                let length = object.constant_length().unwrap_or(0);
                let value = Constant::from_bytes(
                    &bytes[component.offset as usize..],
                    object.ty,
                    length,
                    extents,
                    program,
                )?;
                Some(Some(value.with_lower_bounds(lower)))
            });
            Scalar::Structure(values.collect::<Option<_>>()?)
        }
        Type::Class(_) | Type::Unlimited | Type::Procedure(_) | Type::Assumed => return None,
    })
}
