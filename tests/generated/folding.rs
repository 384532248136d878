//! A constant expression folds to what the running program computes from the same operands.

use fastrand::Rng;
use ferrotran_abi::target::{Category, NATIVE};
use std::fmt::Write;

/// Operands for each expression: the constants are arrays of this size.
const SAMPLES: usize = 40;

/// In these, `x` and `y` are any numbers of the kind, `u` lies in (0, 1), `n` is small, `s` is a
/// bit position, and `z` and `w` are complex.
const INTEGER: &str = "x/2+y/2; x/2-y/2; x/y; mod(x,y); modulo(x,y); abs(x); sign(x,y); \
    dim(x/2,y/2); max(x,y); min(x,y); iand(x,y); ior(x,y); ieor(x,y); not(x); ishft(x,s); \
    ishft(x,-s); ishftc(x,s); ishftc(x,-s/2,s+1); ibits(x,s/2,s/2); ibset(x,s); ibclr(x,s); \
    shifta(x,s); dshiftl(x,y,s); dshiftr(x,y,s); leadz(x); trailz(x); popcnt(x); poppar(x); \
    merge(1,0,btest(x,s)); merge(1,0,bgt(x,y)); merge(x,y,x<y); mod(x,int(3,kind(x)))**abs(n/2); \
    real(x,4); real(x,8); real(x,selected_real_kind(18)); real(x,16); cshift(x,3); eoshift(x,-2); pack(x,x>y,y); \
    spread(maxval(x),1,size(x)); spread(minloc(x,1),1,size(x)); unpack(x,x>0,y)";
const EXACT_REAL: &str = "x+y; x-y; x*y; x/y; x**2; sqrt(abs(x)); mod(x,y); modulo(x,y); aint(x); \
    anint(x); nint(x); int(x); floor(x); ceiling(x); dim(x,y); sign(x,y); max(x,y); exponent(x); \
    fraction(x); nearest(x,y); spacing(x); rrspacing(x); scale(x,n); set_exponent(x,n); real(x,4); \
    real(x,8); real(x,16); z+w; z-w; z*w; z/w; z*x; z/x; conjg(z); aimag(z); \
    spread(sum(x),1,size(x)); spread(dot_product(x,y),1,size(x))";
const TRANSCENDENTAL: &str = "exp(u*n); log(abs(x)); sin(x); cos(x); tan(x); asin(u); acos(u); \
    atan(x); atan2(x,y); hypot(x,y); abs(z); abs(x)**u; erf(u)";
/// Folding rounds these once, where glibc or the compiled code rounds several times.
const COMPOSITE: &str = "x**n; z**n; log10(abs(x)); sinh(u); cosh(u); tanh(u); asinh(x); \
    acosh(1+abs(x)); atanh(u); erfc(u); gamma(u); sind(x); cosd(x); tand(x); asind(u); \
    erfc_scaled(u); sqrt(z); exp(z/1000); log(z); spread(norm2(x),1,size(x))";

/// Declares each operand as a variable, and as a constant whose name ends in `_`.
fn declare(code: &mut String, ty: &str, name: &str, mut value: impl FnMut() -> String) {
    let values: Vec<_> = (0..SAMPLES).map(|_| value()).collect();
    writeln!(code, "{ty}, parameter :: {name}_(*) = [{}]", values.join(", ")).unwrap();
    writeln!(code, "{ty}, volatile :: {name}({SAMPLES}) = {name}_").unwrap();
}

fn with_constants(expression: &str) -> String {
    let words = expression.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let constant = |word: &str| match word.split_at(1) {
        (name @ ("x" | "y" | "u" | "n" | "s" | "z" | "w"), rest)
            if !rest.starts_with(char::is_alphanumeric) =>
        {
            format!("{name}_{rest}")
        }
        _ => word.into(),
    };
    words.map(constant).collect()
}

/// Prints the expression if its two values are further apart than `ulps`.
fn check(code: &mut String, kind: u8, expression: &str, ulps: u8) {
    let folded = with_constants(expression);
    // The named constant shows that the expression is folded.
    writeln!(code, "block\ninteger, parameter :: folds = count([{folded}] /= 0)").unwrap();
    let differs = match ulps {
        0 => format!("({folded}) /= ({expression})"),
        _ => format!("abs(({folded}) - ({expression})) > {ulps} * spacing(abs({folded}))"),
    };
    writeln!(code, "if (any({differs})) print *, '{expression}, kind {kind}'\nend block").unwrap();
}

fn integer_checks(rng: &mut Rng, kind: u8) -> String {
    let (mut code, ty, bits) = (String::new(), format!("integer({kind})"), 8 * u32::from(kind));
    for name in ["x", "y"] {
        declare(&mut code, &ty, name, || {
            let magnitude = (rng.u128(..) >> (129 - bits + rng.u32(..bits - 1))).max(1);
            format!("{}{magnitude}_{kind}", if rng.bool() { "-" } else { "" })
        });
    }
    declare(&mut code, "integer", "s", || rng.u32(..bits).to_string());
    declare(&mut code, "integer", "n", || rng.i32(-9..9).to_string());
    INTEGER.split("; ").for_each(|expression| check(&mut code, kind, expression, 0));
    code
}

fn real_checks(rng: &mut Rng, kind: u8) -> String {
    let (mut code, ty) = (String::new(), format!("real({kind})"));
    let number = |rng: &mut Rng| {
        let sign = if rng.bool() { "-" } else { "" };
        format!("{sign}0.{}e{}_{kind}", rng.u128(1..), rng.i32(-2..4))
    };
    for name in ["x", "y"] {
        declare(&mut code, &ty, name, || number(rng));
    }
    for name in ["z", "w"] {
        declare(&mut code, &format!("complex({kind})"), name, || {
            format!("({}, {})", number(rng), number(rng))
        });
    }
    declare(&mut code, &ty, "u", || format!("0.{}_{kind}", rng.u128(1..)));
    declare(&mut code, "integer", "n", || rng.i32(-4..5).to_string());
    EXACT_REAL.split("; ").for_each(|expression| check(&mut code, kind, expression, 0));
    TRANSCENDENTAL.split("; ").for_each(|expression| check(&mut code, kind, expression, 1));
    COMPOSITE.split("; ").for_each(|expression| check(&mut code, kind, expression, 4));
    code
}

#[test]
fn folding_agrees_with_run_time() {
    let mut rng = Rng::with_seed(1);
    let mut bodies = Vec::from([1, 2, 4, 8, 16].map(|kind| integer_checks(&mut rng, kind)));
    bodies.extend(NATIVE.kinds(Category::Complex).map(|kind| real_checks(&mut rng, kind)));
    let (mut source, mut calls) = (String::new(), String::new());
    for (index, body) in bodies.iter().enumerate() {
        writeln!(source, "subroutine check{index}\n{body}end").unwrap();
        writeln!(calls, "call check{index}").unwrap();
    }
    let output = crate::output_of(&format!("{source}{calls}print '(a)', 'checked'\nend\n"));
    assert!(output == "checked\n", "these differ:\n{output}");
}
