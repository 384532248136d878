//! A whole program: its data, the host code that moves it, and a few compute constructs.

use crate::data::{Data, Datum};
use crate::variables::{Origin, Place, Scope, TYPES};
use crate::writer::{Model, Writer, clause};

/// Fortran in two files. The library is compiled first, on its own.
pub struct Source {
    pub library: String,
    pub main: String,
}

/// How long the data stays on the device.
#[derive(Clone, Copy, PartialEq)]
enum Residence {
    EachConstruct,
    DataConstruct,
    EnterAndExit,
}

/// The host code of a program.
struct Host {
    data: Data,
    residence: Residence,
    /// The model of the data directives, which DO CONCURRENT borrows from either of the others.
    model: Model,
    is_asynchronous: bool,
    /// The OpenACC queue of the last construct.
    queue: u8,
}

/// The programs of some seeds. The executable runs the one that `SEED` names, or else all.
pub fn source(seeds: &[u64], model: Model) -> Source {
    let support = TYPES.map(|ty| {
        let template = include_str!("support.f90.in");
        template.replace("@TYPE@", ty.declaration()).replace("@SUFFIX@", ty.suffix())
    });
    let mut library =
        format!("module support\nimplicit none\ncontains\n{}end module\n\n", support.concat());
    let mut main = String::new();
    let mut uses = String::new();
    let mut calls = String::new();
    for seed in seeds {
        let mut writer = Writer::new(*seed, model);
        let program = writer.program(*seed);
        let [nx, ny, nz] = writer.extents;
        library += &program.library;
        main += &program.main;
        uses += &format!("use program_{seed}, only: run_{seed}\n");
        // Adding the number of arguments, which is zero, keeps the extents from the optimiser.
        calls += &format!(
            "if (only == '' .or. only == '{seed}') \
             call run_{seed}({nx}+zero, {ny}+zero, {nz}+zero)\n"
        );
    }
    main += &format!(
        "program main\n{uses}character(20) :: only\ninteger :: zero\n\
         zero = command_argument_count()\n\
         call get_environment_variable('SEED', only)\n{calls}end program\n"
    );
    Source { library: indented(&library), main: indented(&main) }
}

impl Writer {
    fn program(&mut self, seed: u64) -> Source {
        use Residence::{DataConstruct, EachConstruct, EnterAndExit};
        let own_model = self.model;
        let (residence, model) = match own_model {
            Model::Concurrent if self.chance(70) => (EachConstruct, Model::Concurrent),
            Model::Concurrent => (EnterAndExit, self.pick(&[Model::OpenAcc, Model::OpenMp])),
            model => (self.pick(&[EachConstruct, DataConstruct, EnterAndExit]), model),
        };
        let is_asynchronous =
            self.model != Model::Concurrent && residence != EachConstruct && self.chance(60);
        let mut host = Host { data: self.data(), residence, model, is_asynchronous, queue: 1 };

        let mut definitions = String::new();
        let mut reports = String::new();
        for Datum { variable, whole, .. } in &host.data.items {
            let (section, suffix, salt) =
                (variable.section(), variable.ty.suffix(), self.rng.u8(..250));
            let (array, size) = if variable.free_axes.is_empty() {
                definitions += &format!("{section} = {salt}\n");
                (format!("[{section}]"), "1".into())
            } else {
                let size =
                    Vec::from_iter(variable.free_axes.iter().map(|axis| axis.extent())).join("*");
                definitions += &format!("call fill_{suffix}({section}, {size}, {salt})\n");
                (section, size)
            };
            if variable.origin != Origin::Module {
                reports += &format!("call report_{suffix}('{seed} {whole}', {array}, {size})\n");
            }
        }
        let (entering, leaving) = self.data_directives(&host);
        let mut work = String::new();
        for _ in 0..self.pick(&[2, 2, 3]) {
            work += &self.step(&mut host);
        }
        work += host.wait();

        let module_variable = &host.data.items.last().expect("the module's variable is last").whole;
        let (declare, update) = match self.model {
            Model::OpenAcc => ("!$acc declare create(@)\n", "!$acc update device(@)\n"),
            Model::OpenMp => ("!$omp declare target(@)\n", "!$omp target update to(@)\n"),
            Model::Concurrent => ("", ""),
        };
        let [declare, update] = [declare, update].map(|text| text.replace('@', module_variable));
        let Data { specifications, allocations, deallocations, .. } = &host.data;
        let use_runtime = if self.model == Model::OpenMp { "!$ use omp_lib\n" } else { "" };
        Source {
            library: format!(
                "module library_{seed}\n{use_runtime}implicit none\n{specifications}{declare}\
                 contains\n{}end module\n\n",
                self.library_callees
            ),
            main: format!(
                "module program_{seed}\nuse support\nuse library_{seed}\nimplicit none\ncontains\n\
                 subroutine run_{seed}(nx, ny, nz)\ninteger, intent(in) :: nx, ny, nz\n{}\
                 {allocations}{definitions}{update}{entering}{work}\n\
                 {leaving}{reports}{deallocations}\
                 end subroutine\n\n{}end module\n\n",
                self.procedure.declarations, self.callees
            ),
        }
    }

    /// The directives before and after all the work.
    fn data_directives(&mut self, host: &Host) -> (String, String) {
        let resident =
            Vec::from_iter(host.data.items.iter().filter(|datum| self.is_resident(host, datum)));
        let mut names = Vec::new();
        let mut entering = String::new();
        let mut leaving = String::new();
        for datum in resident {
            if datum.is_allocatable_component && host.model == Model::OpenAcc {
                let (structure, component) = (&datum.whole, datum.variable.section());
                let component = component.split('(').next().expect("a split is never empty");
                entering += &format!(
                    "!$acc enter data copyin({structure})\n!$acc enter data copyin({component})\n"
                );
                leaving += &format!(
                    "!$acc exit data copyout({component})\n!$acc exit data delete({structure})\n"
                );
            } else {
                names.push(datum.whole.clone());
            }
        }
        let (start, end) = match (host.residence, host.model) {
            (Residence::EachConstruct, _) => ("", ""),
            (Residence::DataConstruct, Model::OpenAcc) => {
                ("!$acc data copy(@)\n", "!$acc end data\n")
            }
            (Residence::DataConstruct, _) => {
                ("!$omp target data map(tofrom: @)\n", "!$omp end target data\n")
            }
            (_, Model::OpenAcc) => ("!$acc enter data copyin(@)\n", "!$acc exit data copyout(@)\n"),
            _ => ("!$omp target enter data map(to: @)\n", "!$omp target exit data map(from: @)\n"),
        };
        let [start, end] = [start, end].map(|text| text.replace('@', &names.join(", ")));
        (entering + &start, end + &leaving)
    }

    /// Whether it stays on the device from one construct to the next.
    fn is_resident(&self, host: &Host, datum: &Datum) -> bool {
        let variable = &datum.variable;
        let is_array = !variable.free_axes.is_empty();
        match (self.model, variable.origin) {
            (_, Origin::Module) => false,
            // OpenACC makes no deep copies, so the host code maps the component once and for all.
            (Model::OpenAcc, _) if datum.is_allocatable_component => true,
            _ if host.residence == Residence::EachConstruct => false,
            (Model::Concurrent, _) | (_, Origin::Input) => is_array,
            _ => true,
        }
    }

    /// A compute construct, perhaps in a loop, and perhaps after the host has changed some data.
    fn step(&mut self, host: &mut Host) -> String {
        let mut text = String::from("\n");
        if self.chance(20) {
            text += &self.change_on_host(host);
        }
        let spare_result = self.rng.usize(..3);
        let mut used = Vec::new();
        for (at, datum) in host.data.items.iter().enumerate() {
            let is_result = datum.variable.origin == Origin::Result;
            let is_used = if is_result { at != spare_result } else { self.chance(55) };
            if is_used {
                used.push(datum);
            }
        }
        let mut scope = Scope::new(
            Place::Sequential,
            used.iter().map(|datum| datum.variable.clone()).collect(),
        );
        let mut clauses = self.data_clauses(host, &used);
        let counter = self.chance(20).then(|| self.declare_integer("step"));
        scope.counters.extend(counter.clone());
        if host.is_asynchronous {
            clauses += &self.queue_clauses(host, &mut text);
        }
        self.budget = self.rng.i32(1..=4);
        let region = match self.model {
            Model::OpenAcc => self.acc_region(&scope, &clauses),
            Model::OpenMp => self.omp_region(&scope, &clauses),
            Model::Concurrent => self.do_concurrent(&scope),
        };
        match counter {
            Some(counter) => format!("{text}do {counter} = 1, 2\n{region}end do\n"),
            None => text + &region,
        }
    }

    fn data_clauses(&mut self, host: &Host, used: &[&Datum]) -> String {
        let mut names = Vec::new();
        for datum in used {
            let is_changed = matches!(datum.variable.origin, Origin::Result | Origin::Outside);
            // Arrays and structures are mapped unasked, but a scalar would be firstprivate.
            let is_scalar = datum.variable.section() == datum.whole;
            if is_changed && (is_scalar || self.rng.bool()) {
                names.push(datum.whole.clone());
            }
        }
        let is_present = host.residence != Residence::EachConstruct;
        match self.model {
            Model::OpenAcc if is_present && self.rng.bool() => {
                clause("present(", &names) + self.maybe(40, &[" default(present)"])
            }
            Model::OpenAcc => clause("copy(", &names),
            _ => clause("map(tofrom: ", &names),
        }
    }

    /// Orders a construct after the last one without making the host wait.
    fn queue_clauses(&mut self, host: &mut Host, before: &mut String) -> String {
        if self.model == Model::OpenMp {
            return format!(" nowait depend(inout: {})", host.data.items[0].whole);
        }
        let last = host.queue;
        host.queue = self.rng.u8(1..=2);
        let mut clauses = format!(" async({})", host.queue);
        if host.queue != last && self.rng.bool() {
            clauses += &format!(" wait({last})");
        } else if host.queue != last {
            *before += &format!("!$acc wait({last}) async({})\n", host.queue);
        }
        clauses
    }

    /// Fetches a variable or a plane of it, changes that, and sends it back.
    fn change_on_host(&mut self, host: &Host) -> String {
        let datum = &host.data.items[self.rng.usize(..host.data.items.len())];
        let mut part = datum.variable.clone();
        if matches!(part.origin, Origin::Input | Origin::Module)
            || !part.spellings[0].is_passed_in_place
        {
            return String::new();
        }
        if part.free_axes.len() > 1 && self.rng.bool() {
            let axis = self.pick(&part.free_axes);
            part.fix(axis, axis.extent());
        }
        let change = self.assignment(&Scope::new(Place::Sequential, vec![part.clone()]), &part);
        let (wait, section) = (host.wait(), part.section());
        match host.model {
            _ if !self.is_resident(host, datum) => format!("{wait}{change}"),
            Model::OpenAcc if host.is_asynchronous => {
                let queue = host.queue;
                format!(
                    "!$acc update self({section}) async({queue})\n!$acc wait({queue})\n{change}\
                     !$acc update device({section}) async({queue})\n"
                )
            }
            Model::OpenAcc => {
                format!("!$acc update self({section})\n{change}!$acc update device({section})\n")
            }
            _ => format!(
                "{wait}!$omp target update from({section})\n{change}\
                 !$omp target update to({section})\n"
            ),
        }
    }
}

impl Host {
    fn wait(&self) -> &'static str {
        match self.model {
            _ if !self.is_asynchronous => "",
            Model::OpenAcc => "!$acc wait\n",
            _ => "!$omp taskwait\n",
        }
    }
}

/// Indents constructs, for whoever has to read a program that fails.
fn indented(source: &str) -> String {
    const OPENERS: [&str; 9] = [
        "module ",
        "program ",
        "subroutine ",
        "pure ",
        "integer function ",
        "type ",
        "do ",
        "block",
        "associate ",
    ];
    let mut depth = 0;
    let mut text = String::new();
    for line in source.lines() {
        let is_divider = line == "else" || line == "contains";
        depth -= usize::from(line.starts_with("end ") || is_divider);
        text += format!("{}{line}", "  ".repeat(depth)).trim_end();
        text.push('\n');
        let opens =
            line.ends_with(" then") || OPENERS.iter().any(|opener| line.starts_with(opener));
        depth += usize::from(opens || is_divider);
    }
    text
}
