//! Mathematical functions: LLVM's intrinsics, libm, and for vectorised loops libmvec or
//! the runtime.

use super::call::Signature;
use super::function::{Operand, Writer};
use super::spelling::type_name;
use crate::Target;
use ferrotran_abi::mangling;
use ferrotran_abi::target::Host;
use ferrotran_ir::{Float, Low, Math, Type};
use std::ffi::CStr;
use std::sync::LazyLock;

/// The version of glibc that programs will be linked against.
static GLIBC: LazyLock<Vec<u32>> = LazyLock::new(|| {
    // SAFETY: glibc returns a static string.
    let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy();
    version.split('.').filter_map(|part| part.parse().ok()).collect()
});

fn has_intrinsic(math: Math) -> bool {
    use Math::*;
    matches!(
        math,
        Sqrt | Exp | Log | Log10 | Pow | Sin | Cos | Fma | CopySign | Floor | Ceil | Trunc | Round
    )
}

/// The C library of another host is not at hand to be asked.
fn in_libmvec(math: Math, host: &Host) -> bool {
    host.is_native() && host.vector_library.has(&math.to_string(), &GLIBC)
}

/// Our versions rely on the accuracy that the C library has had since 2.28.
fn has_exact_vectors(math: Math, ty: Type) -> bool {
    use Math::*;
    matches!((math, ty), (Exp | Pow | Sin | Cos, Type::F32 | Type::F64) | (Log, Type::F64))
}

/// The name in the C library.
fn library_name(math: Math, ty: Type) -> String {
    let (prefix, format) = match ty {
        Type::Float(format) => ("", format),
        Type::Complex(format) => ("c", format),
        _ => unreachable!("`{}` gives a float or a complex", Low::Math(math)),
    };
    let suffix = match format {
        Float::F16 => "f16",
        Float::F32 => "f",
        Float::F64 => "",
        Float::F80 => "l",
        Float::F128 => "f128",
    };
    format!("{prefix}{math}{suffix}")
}

impl Writer<'_, '_> {
    pub fn math(&mut self, math: Math, ty: Type, types: &[Type], x: &[Operand]) -> Option<Operand> {
        let flags = if ty.is_float() { self.float_flags() } else { String::new() };
        // Some versions of LLVM lower quad intrinsics to the long double functions.
        if has_intrinsic(math) && ty.is_float() && ty != Type::Float(Float::F128) {
            let name = format!("{math}.{ty}");
            let variants = self.vector_variants(math, ty, x.len(), &format!("llvm.{name}"));
            let call = self.intrinsic_call(&flags, type_name(ty), &name, x);
            return Some(self.compute(type_name(ty), call + &variants));
        }
        let name = library_name(math, ty);
        let signature =
            Signature { parameters: types.into(), result: Some(ty), ..Signature::default() };
        let callee = self.callee(&name.as_str().into(), &signature);
        let memory = match ty {
            Type::Complex(Float::F80 | Float::F128) => "argmem: readwrite",
            _ => "none",
        };
        let variants = self.vector_variants(math, ty, x.len(), &name);
        // LLVM vectorises no call that is marked as not built in.
        let attributes = format!(" builtin willreturn memory({memory}){variants}");
        self.invoke(&callee, &signature, x, &flags, &attributes)
    }

    /// The lanes and the name of each vector version of a function that the level allows.
    fn vector_functions(&self, math: Math, ty: Type, arity: usize) -> Vec<(u64, String)> {
        let options = self.unit.options;
        let Target::Host(processor) = &options.target else { return Vec::new() };
        let own_set = self.unit.instruction_set(self.function);
        let widest = own_set.map_or(processor.vector_bytes(), |(_, set)| set.vector_bytes);
        let scalar = library_name(math, ty);
        // libmvec is up to 4 ulp out, and -O2 keeps to the results of -O0.
        let may_differ = options.level >= 3 || options.level > 0 && options.floats.algebraic;
        if may_differ && matches!(ty, Type::F32 | Type::F64) && in_libmvec(math, processor.host) {
            let sets =
                processor.host.vector_library.sets.iter().filter(|(_, bytes)| *bytes <= widest);
            let named = |&(set, bytes): &(char, u64)| {
                let lanes = bytes / ty.size();
                (lanes, format!("_ZGV{set}N{lanes}{}_{scalar}", "v".repeat(arity)))
            };
            sets.map(named).collect()
        } else if options.level >= 2 && has_exact_vectors(math, ty) {
            let widths = processor.host.exact_vector_bytes.iter().filter(|&&bytes| bytes <= widest);
            let lanes = widths.map(|bytes| bytes / Type::F64.size());
            lanes.map(|lanes| (lanes, mangling::exact_vector(&scalar, lanes))).collect()
        } else {
            Vec::new()
        }
    }

    /// Declares the vector versions of `scalar`, and gives the attribute that names them.
    fn vector_variants(&mut self, math: Math, ty: Type, arity: usize, scalar: &str) -> String {
        let mut variants = Vec::new();
        for (lanes, name) in self.vector_functions(math, ty, arity) {
            let vector = format!("<{lanes} x {}>", type_name(ty));
            let parameters = vec![vector.as_str(); arity].join(", ");
            self.unit.declarations.insert(format!(
                "declare {vector} @{name}({parameters}) nounwind willreturn memory(none)"
            ));
            self.unit.kept.insert(format!("@{name}"));
            variants.push(format!("_ZGV_LLVM_N{lanes}{}_{scalar}({name})", "v".repeat(arity)));
        }
        if variants.is_empty() {
            return String::new();
        }
        format!(" \"vector-function-abi-variant\"=\"{}\"", variants.join(","))
    }
}
