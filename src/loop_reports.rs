//! `-fopt-info-vec` and its kin.

use ferrotran_llvm::{LoopReport, Outcome};

#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub vectorised: bool,
    pub missed: bool,
}

impl Wanted {
    pub fn is_any(self) -> bool {
        self.vectorised || self.missed
    }

    pub fn print(self, reports: &[LoopReport]) {
        for LoopReport { file, line, outcome } in reports {
            match outcome {
                Outcome::Vectorised(width) if self.vectorised => {
                    eprintln!("{file}:{line}: loop vectorised, up to {width} iterations at a time");
                }
                Outcome::Missed(reason) if self.missed => {
                    eprintln!("{file}:{line}: loop not vectorised: {reason}");
                }
                _ => {}
            }
        }
    }
}
