//! A DO CONCURRENT as an OpenMP loop on the host's threads.

use super::locality::Locality;
use super::{Site, loop_of, parts_of, reductions_of};
use crate::prelude::*;
use crate::program::openmp::{Construct, Data, Division, Kind, Order, Schedule, Worksharing};
use ferrotran_abi::Routine;

/// Room for the C library's `fenv_t`, in words of 8 bytes.
const ENVIRONMENT_WORDS: i128 = 8;

fn directive(kind: Kind, data: Data, body: Vec<Stmt>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::OpenMp(Box::new(Construct { kind, data, body })), span }
}

impl Analyser<'_> {
    pub(super) fn on_host_threads(
        &mut self,
        mut statement: Stmt,
        locality: Result<Locality, String>,
        obstacle: Option<String>,
        site: &Site,
    ) -> Res<Vec<Stmt>> {
        let span = statement.span;
        let (_, header) = loop_of(&statement);
        let reduces_string = header
            .reductions
            .iter()
            .any(|&(_, id)| matches!(self.program.variables[id].object.ty, Type::Character(_)));
        let obstacle = obstacle.or(reduces_string.then(|| "it reduces a string".into()));
        let locality = match obstacle.map_or(locality, Err) {
            Ok(locality) => locality,
            Err(why) => {
                self.warn(span, format!("this loop runs in order, as {why}"));
                return Ok(vec![statement]);
            }
        };
        let originals = self.hand_back(&mut statement, &locality.handed_back)?;

        // What a thread's earlier iterations leave in a copy is never read, so one copy will do,
        // but for a LOCAL variable that starts each iteration unallocated or initialised.
        let header = parts_of(&mut statement).0;
        let mut data =
            Data { private: locality.private, first: locality.initialised, ..Data::default() };
        data.private.extend(header.local.extract_if(.., |&mut id| {
            let object = &self.program.variables[id].object;
            object.indirection == Indirection::Direct && object.ty.derived().is_none()
        }));
        data.reductions = reductions_of(self, header, span);

        // With no indices left, the DO CONCURRENT is one iteration with its mask and locality.
        let indices = std::mem::take(&mut header.indices);
        let depth = indices.len();
        for index in indices {
            statement = self.counted_loop(index, vec![statement], span);
        }
        let sharing = Worksharing {
            schedule: Schedule::Static,
            chunk: None,
            order: Order::Free,
            recruits: false,
            nowait: true,
        };
        let division = Division::Shared { among_teams: None, among_threads: Some(sharing) };
        let shared =
            directive(Kind::Loop { depth, division, simd: false }, data, vec![statement], span);
        let mut condition = None;
        if self.calls_unknown(&site.needs) {
            let has_reader = Routine::HasThreadPrivateReader.symbol();
            let has_reader = self.c_function(has_reader, Vec::new(), span);
            let has_reader = self.convert(has_reader, self.default_logical())?;
            condition = Some(self.logical_not(has_reader, span)?);
        }
        let region = self.in_team(shared, condition)?;
        Ok(vec![self.with_names(originals, region)])
    }

    /// A parallel region whose threads take the IEEE modes of the one that starts it, and give it
    /// the flags that they raise.
    fn in_team(&mut self, work: Stmt, condition: Option<Expr>) -> Res<Stmt> {
        let span = work.span;
        let [starters, threads] = ["environment", "own_environment"].map(|name| {
            let upper = Some(Expr::index(ENVIRONMENT_WORDS, span));
            let shape = Shape::Explicit(vec![Bounds { lower: Expr::index(1, span), upper }]);
            self.hidden_local(
                name,
                Object { shape, ..Object::scalar((Type::Integer(8), None)) },
                span,
            )
        });
        let every_flag = Expr::scalar(Scalar::Integer(-1), Type::Integer(4), span);
        let flags = self.c_function("fetestexcept", vec![Argument::ByValue(every_flag)], span);

        let mut variables = vec![starters];
        let mut body = vec![self.with_environment("fegetenv", starters, span)];
        let at_start = self.evaluated_once("flags", flags.clone(), &mut variables, &mut body);
        let raised = self.evaluated_once("raised", at_start.clone(), &mut variables, &mut body);

        let mut own_variables = vec![threads];
        let mut of_thread = vec![
            self.with_environment("fegetenv", threads, span),
            self.with_environment("fesetenv", starters, span),
            work,
        ];
        let own = self.evaluated_once("own_flags", flags, &mut own_variables, &mut of_thread);
        let both =
            ExprKind::Intrinsic(Intrinsic::Ior, vec![Some(raised.clone()), Some(own.clone())]);
        let value = self.build(raised.ty, 0, span, both)?;
        let merge = Stmt { kind: StmtKind::Assign { target: raised.clone(), value }, span };
        let lock = Kind::Critical { name: Some(".ieee_flags".into()) };
        let merge = directive(lock, Data::default(), vec![merge], span);
        let has_news =
            self.operation(BinaryOp::Compare(Comparison::NotEqual), own, at_start, span)?;
        of_thread.push(Stmt { kind: self.either(has_news, vec![merge], Vec::new()), span });
        of_thread.push(self.with_environment("fesetenv", threads, span));

        let of_thread = self.hidden_block(own_variables, of_thread, span);
        let parallel = Kind::Parallel { condition, threads: None, placement: None };
        body.push(directive(parallel, Data::default(), vec![of_thread], span));
        body.push(self.c_subroutine("fesetexcept", Argument::ByValue(raised), span));
        Ok(self.hidden_block(variables, body, span))
    }

    fn with_environment(&mut self, routine: &str, environment: VariableId, span: Span) -> Stmt {
        let argument = Argument::ByAddress(self.variable_expr(environment, span));
        self.c_subroutine(routine, argument, span)
    }
}
