//! jq filters, run by jaq within limits of work, size and stack that it does not have itself.
//!
//! jaq asks its host for the program's table at every step, which is where work is counted. Sizes
//! are checked by calls that `jq_guard` splices into the filter and the standard library.
//! A filter that passes a limit is stopped by unwinding, as jq's own errors can be caught by `try`.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jaq_core::data::HasLut;
use jaq_core::load::lex::{Lexer, Token};
use jaq_core::load::parse::{Def, Parser, Term};
use jaq_core::load::{Arena, File, Loader};

use jaq_core::{Compiler, Ctx, DataT, Lut, Vars, native};
use jaq_json::{Num, Val};

use super::MAX_DEPTH;
use super::jq_guard::{Author, GUARDS, guard};
use crate::MAX_TEXT_BYTES;
use crate::error::Fault;

/// A filter may take more steps over a larger document, up to a ceiling.
const BASE_STEPS: usize = 1_000_000;
const STEPS_PER_INPUT_BYTE: usize = 4;
const MAX_STEPS: usize = 20_000_000;
const MAX_STACK_BYTES: usize = 512 * 1024;
/// Copying this many bytes counts as one step, which also bounds all that a filter can hold.
const BYTES_PER_STEP: usize = 32;
const VALUE_BYTES: usize = 32;

/// Filters that reach outside the document, or loop with no steps to count.
const WITHHELD: [&str; 5] = ["env", "halt", "debug_empty", "stderr_empty", "range"];
const REPLACEMENTS: &str = "
    def halt($code): error_empty; def debug_empty: {}[]; def stderr_empty: {}[];
    def range($from; $to; $by):
        def next: if (if $by > 0 then . < $to else . > $to end) then ., (. + $by | next) else {}[] end;
        $from | next;";

struct Bounded;

#[derive(Clone, Copy)]
struct Host<'a> {
    lut: &'a Lut<Bounded>,
    steps_left: &'a Cell<usize>,
    stack_start: usize,
}

impl DataT for Bounded {
    type V<'a> = Val;
    type Data<'a> = Host<'a>;
}

impl<'a> HasLut<'a, Bounded> for Host<'a> {
    fn lut(&self) -> &'a Lut<Bounded> {
        self.spend(1);
        if stack_position().abs_diff(self.stack_start) > MAX_STACK_BYTES {
            stop("it calls itself too deeply");
        }
        self.lut
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

struct Stopped(&'static str);

fn stop(reason: &'static str) -> ! {
    resume_unwind(Box::new(Stopped(reason)))
}

impl Host<'_> {
    fn spend(&self, steps: usize) {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or_else(|| stop("it takes too long")));
    }

    fn measure(&self, value: &Val) {
        self.spend(size_of_value(value) / BYTES_PER_STEP);
    }
}

fn size_of_value(value: &Val) -> usize {
    let mut bytes = 0;
    add_size(value, 0, &mut bytes);
    bytes
}

fn add_size(value: &Val, depth: usize, bytes: &mut usize) {
    if *bytes > MAX_TEXT_BYTES || depth > MAX_DEPTH * 2 {
        stop("it builds too large a value");
    }
    *bytes += VALUE_BYTES;
    match value {
        Val::TStr(text) | Val::BStr(text) => *bytes += text.len(),
        Val::Num(Num::BigInt(number)) if number.bits() > 4096 => {
            stop("it builds too large a number")
        }
        Val::Arr(items) => items.iter().for_each(|item| add_size(item, depth + 1, bytes)),
        Val::Obj(fields) => fields
            .iter()
            .flat_map(|(k, v)| [k, v])
            .for_each(|part| add_size(part, depth + 1, bytes)),
        _ => {}
    }
}

/// Whether `a * b` repeats a string more often than any filter has reason to.
fn repeats_too_often(pair: &Val) -> bool {
    let Val::Arr(pair) = pair else { return false };
    let (Some(Val::TStr(text) | Val::BStr(text)), Some(Val::Num(count))) =
        (pair.iter().max(), pair.iter().min())
    else {
        return false;
    };
    count
        .to_string()
        .parse::<f64>()
        .map_or(true, |count| count * text.len() as f64 > MAX_TEXT_BYTES as f64)
}

pub(crate) struct Jq(jaq_core::Filter<Bounded>);

impl Jq {
    pub fn new(source: &str) -> Result<Self, Fault> {
        Self::compile(source, |term| term)
    }

    /// The filter that deletes what `source` selects.
    pub fn deleting(source: &str) -> Result<Self, Fault> {
        Self::compile(source, |term| Term::Call("del", vec![term]))
    }

    fn compile(
        source: &str,
        wrap: impl for<'s> Fn(Term<&'s str>) -> Term<&'s str>,
    ) -> Result<Self, Fault> {
        Fault::check_size(source, 16)?;
        let fault = |place: &str, message: String| {
            Fault::at(source, place.as_ptr().addr().wrapping_sub(source.as_ptr().addr()), message)
        };
        let unreadable = || Fault::at(source, 0, "this is not a jq filter");
        let tokens = Lexer::new(source).lex().map_err(|errors| {
            errors.first().map_or_else(unreadable, |(wanted, at)| {
                fault(at, format!("expected {}", wanted.as_str()))
            })
        })?;
        if let Some(extra) = tokens.get(200) {
            return Err(fault(extra.0, "this filter is too long".to_owned()));
        }
        let body = Parser::new(&tokens).parse(|parser| parser.term()).map_err(|errors| {
            errors.first().map_or_else(unreadable, |(wanted, found)| {
                fault(Token::opt_as_str(*found, source), format!("expected {}", wanted.as_str()))
            })
        })?;

        let own = |code| jaq_core::load::parse(code, |parser| parser.defs()).unwrap_or_default();
        let library = own(REPLACEMENTS).into_iter().chain(jaq_core::defs());
        let mut definitions: Vec<Def<&str>> =
            library.chain(jaq_std::defs()).chain(jaq_json::defs()).collect::<Vec<Def>>();
        definitions.iter_mut().for_each(|definition| guard(&mut definition.body, Author::Library));
        let mut body = wrap(body);
        guard(&mut body, Author::User);
        definitions.push(Def { name: "_main", args: Vec::new(), body });

        let arena = Arena::default();
        let loader = Loader::new(own(GUARDS).into_iter().chain(definitions));
        let modules =
            loader.load(&arena, File { code: "_main", path: () }).map_err(|_| unreadable())?;
        let compiled = Compiler::default().with_funs(natives()).compile(modules);
        compiled.map(Self).map_err(|files| {
            let first = files.iter().flat_map(|(_, errors)| errors).next();
            first.map_or_else(unreadable, |(name, kind)| {
                fault(name, format!("there is no {} `{name}`", kind.as_str()))
            })
        })
    }

    pub fn run(&self, inputs: &[Val]) -> Result<Vec<Val>, String> {
        let steps_left = Cell::new(0);
        let host =
            Host { lut: &self.0.lut, steps_left: &steps_left, stack_start: stack_position() };
        let outputs = catch_unwind(AssertUnwindSafe(|| {
            let size: usize = inputs.iter().map(size_of_value).sum();
            steps_left.set(MAX_STEPS.min(BASE_STEPS + STEPS_PER_INPUT_BYTE * size));
            let context = Ctx::<Bounded>::new(host, Vars::new([]));
            let outputs =
                inputs.iter().flat_map(|input| self.0.id.run((context.clone(), input.clone())));
            let outputs = outputs.map(|output| output.inspect(|value| host.measure(value)));
            outputs.collect::<Result<Vec<_>, _>>().map_err(|exception| match exception.get_err() {
                Ok(error) => error.to_string().chars().take(200).collect(),
                Err(_) => "it stopped itself".to_owned(),
            })
        }));
        outputs.unwrap_or_else(|cause| {
            Err(cause.downcast_ref::<Stopped>().map_or("jq gave up", |stop| stop.0).to_owned())
        })
    }
}

fn natives() -> impl Iterator<Item = native::Fun<Bounded>> {
    let guards = [
        native::run::<Bounded>(("_measure", native::v(0), |(context, value)| {
            context.data().measure(&value);
            native::bome(Ok(Val::Bool(true)))
        })),
        native::run::<Bounded>(("_repeats", native::v(0), |(_, pair)| {
            if repeats_too_often(&pair) {
                stop("it builds too large a value");
            }
            native::bome(Ok(Val::Bool(false)))
        })),
    ];
    let standard = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    standard.filter(|(name, ..)| !WITHHELD.contains(name)).chain(guards)
}
