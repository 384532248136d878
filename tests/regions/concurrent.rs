//! DO CONCURRENT, with and without locality specifications.

use crate::sharing::{Reduces, Rules};
use crate::variables::{Place, Scope};
use crate::writer::{Writer, clause};

impl Writer {
    pub fn do_concurrent(&mut self, scope: &Scope) -> String {
        let rules = Rules {
            reduces: Reduces::Anything,
            has_firstprivate: true,
            privatises_indices: true,
            privatises_scalars: true,
            ..Rules::default()
        };
        let nest = self.nest(scope, Place::Concurrent, 3, rules);
        let mut header = Vec::new();
        for (index, range) in &nest.loops {
            header.push(format!("{index} = {}", range.with(":")));
        }
        if self.chance(20) {
            header.push(self.condition(&nest.scope.invariants()));
        }
        let (mut clauses, body) = self.iteration(&nest);
        // What each iteration defines before it reads it needs no LOCAL, even if it is an array.
        if self.chance(20) {
            clauses.private.clear();
        }
        let reductions = clauses.reductions.iter().map(|item| format!(" reduce({item})"));
        let locality = clause("local(", &clauses.private)
            + &clause("local_init(", &clauses.firstprivate)
            + &reductions.collect::<String>();
        format!("do concurrent ({}){locality}\n{body}end do\n", header.join(", "))
    }
}
