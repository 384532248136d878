//! Random chains of slices select the elements that a plain list of them does.

use fastrand::Rng;
use std::fmt::Write;

const CHAINS: usize = 150;
const BOUNDS: [(i64, i64); 3] = [(-2, 4), (0, 5), (3, 7)];

/// Element `n` of the array has `id` n, n in the middle of `text`, and `z` (0, n).
const PROGRAM: &str = "
module slices
  type item
    integer(1) :: pad
    integer :: id
    character(5) :: text
    complex(8) :: z
  end type
  type(item), target :: whole(-2:4, 0:5, 3:7)
  type(item), pointer :: p1(:), p2(:, :), p3(:, :, :)
  integer :: zero
contains
  subroutine reset
    call number(whole, size(whole))
  end subroutine
  subroutine number(a, n)
    type(item) :: a(n)
    do i = 1, n
      a(i)%id = i
      write(a(i)%text, '(a,i3,a)') '<', i, '>'
      a(i)%z = cmplx(0, i)
    end do
  end subroutine
  subroutine id(a, n)
    integer :: a(n)
    write(*, '(*(1x,i0))', advance='no') a
    a = -a
  end subroutine
  subroutine text(a, n)
    character(*) :: a(n)
    write(*, '(*(1x,a))', advance='no') (trim(adjustl(a(i))), i = 1, n)
    a = '-'
  end subroutine
  subroutine part(a, n)
    real(8) :: a(n)
    write(*, '(*(1x,i0))', advance='no') nint(a)
    a = -a
  end subroutine
  subroutine show_changed
    print '(a,*(1x,i0))', ' changed', &
      pack(abs(whole%id), whole%id < 0 .or. whole%text == '<-  >' .or. whole%z%im < 0)
  end subroutine
end module
";

/// An array, as the numbers of its elements in order.
struct Model {
    bounds: Vec<(i64, i64)>,
    elements: Vec<i64>,
}

/// A number, as a constant or as a value that only the running program knows.
fn spelled(rng: &mut Rng, value: i64) -> String {
    if rng.bool() { value.to_string() } else { format!("{value}+zero") }
}

/// A subscript, and the indices that it selects.
fn subscript(rng: &mut Rng, (lower, upper): (i64, i64), is_scalar: bool) -> (String, Vec<i64>) {
    if lower > upper {
        return (":".into(), Vec::new());
    }
    let [mut first, mut last] = [(); 2].map(|()| rng.i64(lower..=upper));
    if is_scalar {
        return (spelled(rng, first), vec![first]);
    }
    let step = rng.choice([1, 1, 1, -1, -1, 2, -2, 3]).unwrap();
    if (last - first) * step < 0 && rng.u8(..12) > 0 {
        (first, last) = (last, first);
    }
    let mut end = |value: &mut i64, default| {
        if step > 0 && rng.bool() {
            *value = default;
            return String::new();
        }
        spelled(rng, *value)
    };
    let text = format!("{}:{}", end(&mut first, lower), end(&mut last, upper));
    let indices = (0..).map(|n| first + n * step).take_while(|index| (last - index) * step >= 0);
    (format!("{text}:{}", spelled(rng, step)), indices.collect())
}

/// Subscripts for the array, and the section that they select.
fn section(rng: &mut Rng, array: &Model) -> (String, Model) {
    let kept = rng.usize(..array.bounds.len());
    let (mut texts, mut bounds, mut positions, mut stride) = (vec![], vec![], vec![0], 1);
    for (axis, &(lower, upper)) in array.bounds.iter().enumerate() {
        let is_scalar = axis != kept && lower <= upper && rng.u8(..5) == 0;
        let (text, indices) = subscript(rng, (lower, upper), is_scalar);
        bounds.extend((!is_scalar).then_some((1, indices.len() as i64)));
        let moved =
            |index: &i64| positions.iter().map(|at| at + (index - lower) * stride).collect();
        positions = indices.iter().map(moved).collect::<Vec<Vec<_>>>().concat();
        stride *= upper - lower + 1;
        texts.push(text);
    }
    let elements = positions.iter().map(|&at| array.elements[at as usize]).collect();
    (texts.join(", "), Model { bounds, elements })
}

/// Statements that slice, read and change the array, and the line that they are to print.
fn chain(rng: &mut Rng) -> (String, String) {
    let count = BOUNDS.iter().map(|(lower, upper)| upper - lower + 1).product();
    let mut array = Model { bounds: BOUNDS.to_vec(), elements: (1..=count).collect() };
    let (mut code, mut name) = (String::from("call reset\n"), String::from("whole"));
    for _ in 0..rng.usize(1..=3) {
        let (subscripts, mut next) = section(rng, &array);
        let (pointer, mut shift) = (format!("p{}", next.bounds.len()), String::new());
        if rng.bool() {
            let shifted = next.bounds.iter_mut().map(|(lower, upper)| {
                *lower = rng.i64(-9..9);
                *upper += *lower - 1;
                format!("{}:", spelled(rng, *lower))
            });
            shift = format!("({})", shifted.collect::<Vec<_>>().join(", "));
        }
        writeln!(code, "{pointer}{shift} => {name}({subscripts})").unwrap();
        (array, name) = (next, pointer);
    }
    let (subscripts, last) = section(rng, &array);
    let (routine, part) =
        rng.choice([("id", "id"), ("text", "text(2+zero:4)"), ("part", "z%im")]).unwrap();
    writeln!(code, "write(*, '(*(1x,i0))', advance='no') lbound({name}), ubound({name})").unwrap();
    writeln!(code, "call {routine}({name}({subscripts})%{part}, size({name}({subscripts})))")
        .unwrap();
    code += "call show_changed\n";

    let visible = array
        .bounds
        .iter()
        .map(|&(lower, upper)| if lower > upper { (1, 0) } else { (lower, upper) });
    let (lower, upper): (Vec<_>, Vec<_>) = visible.unzip();
    let mut changed = last.elements.clone();
    changed.sort();
    let listed = |numbers: &[i64]| numbers.iter().map(|n| format!(" {n}")).collect::<String>();
    (
        code,
        format!("{} changed{}", listed(&[lower, upper, last.elements].concat()), listed(&changed)),
    )
}

#[test]
fn chains_of_slices_match_a_plain_model() {
    let mut rng = Rng::with_seed(1);
    let chains: Vec<_> = (0..CHAINS).map(|_| chain(&mut rng)).collect();
    let mut source = PROGRAM.to_owned();
    let mut calls = String::new();
    for (index, (code, _)) in chains.iter().enumerate() {
        writeln!(source, "subroutine chain{index}\nuse slices\n{code}end").unwrap();
        writeln!(calls, "call chain{index}").unwrap();
    }
    writeln!(source, "use slices\nzero = command_argument_count()\n{calls}end").unwrap();
    let output = crate::output_of(&source);
    assert_eq!(output.lines().count(), CHAINS);
    for (line, (code, expected)) in output.lines().zip(&chains) {
        assert!(
            line.split_whitespace().eq(expected.split_whitespace()),
            "{code}gave {line}\nnot  {expected}"
        );
    }
}
