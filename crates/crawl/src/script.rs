//! Scripts in Rhai, which decide what to follow and what to keep, and can reach nothing else.
//!
//! A script has no memory between pages. So one that asks a new question is simply stopped, and
//! run again on that page once the answer is known: no thread waits, and a crash loses nothing.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rhai::packages::{Package, StandardPackage};
use rhai::{AST, Array, CallFnOptions, Dynamic, Engine, EvalAltResult, FuncArgs, Position, Scope};

use crate::Mistake;
use crate::kinds::Kind;
use crate::sight::{Object, Relation, Sight};

const LONGEST_BYTES: usize = 64 << 10;
const TIME_FOR_A_PAGE: Duration = Duration::from_secs(1);
const TIME_FOR_A_TRIAL: Duration = Duration::from_millis(100);
const STRING_BYTES: usize = 1 << 20;
const COLLECTION_ITEMS: usize = 100_000;
const QUESTION_BYTES: usize = 500;

pub type Answers = Arc<HashMap<String, String>>;

pub struct Script {
    ast: AST,
    /// Whether it reads `.size`, which takes a request for each object.
    pub(crate) reads_sizes: bool,
}

/// What a script made of a page.
#[derive(Debug, Default)]
pub struct Verdict {
    /// For each object, the promise of following it, or `None` not to. Empty without `follow`.
    pub follow: Vec<Option<u16>>,
    /// `None` without `keep`.
    pub kept: Option<Vec<Kept>>,
}

#[derive(Debug)]
pub enum Kept {
    Page { note: String },
    Object(Object),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Question(String),
    Failed(Mistake),
}

#[derive(Clone)]
struct Page {
    sight: Arc<Sight>,
    depth: u16,
}

fn mistake(position: Position, message: impl ToString) -> Mistake {
    let (line, column) = (position.line().unwrap_or(1), position.position().unwrap_or(1));
    Mistake { line, column, message: message.to_string() }
}

fn engine(answers: Answers, time: Duration) -> Engine {
    static STANDARD: LazyLock<StandardPackage> = LazyLock::new(StandardPackage::new);
    // A raw engine has no way to load a module or to print.
    let mut engine = Engine::new_raw();
    STANDARD.register_into_engine(&mut engine);
    engine.set_strict_variables(true).set_max_call_levels(16).set_max_expr_depths(48, 32);
    engine.set_max_variables(64).set_max_string_size(STRING_BYTES);
    engine.set_max_array_size(COLLECTION_ITEMS).set_max_map_size(COLLECTION_ITEMS);
    // What a closure holds is not counted against those sizes.
    engine.set_allow_anonymous_fn(false);
    for symbol in ["eval", "import", "curry", "Fn"] {
        engine.disable_symbol(symbol);
    }
    let refuse = || Err::<(), Box<EvalAltResult>>("A script cannot sleep.".into());
    engine
        .register_fn("sleep", move |_: i64| refuse())
        .register_fn("sleep", move |_: f64| refuse());
    let deadline = Instant::now() + time;
    engine.on_progress(move |_| (Instant::now() > deadline).then_some(Dynamic::UNIT));
    engine.register_fn("ask", move |question: &str| -> Result<String, Box<EvalAltResult>> {
        let question = question[..question.floor_char_boundary(QUESTION_BYTES)].replace('\0', " ");
        // Termination, unlike an error, cannot be caught by the script.
        let answer = answers.get(&question).cloned();
        answer.ok_or_else(|| EvalAltResult::ErrorTerminated(question.into(), Position::NONE).into())
    });
    engine
        .register_type_with_name::<Page>("Page")
        .register_get("url", |page: &mut Page| page.sight.url.clone())
        .register_get("host", |page: &mut Page| crate::address::host(&page.sight.url).to_owned())
        .register_get("title", |page: &mut Page| page.sight.title.clone())
        .register_get("depth", |page: &mut Page| i64::from(page.depth))
        .register_get("text", |page: &mut Page| {
            let text = &page.sight.text;
            text[..text.floor_char_boundary(STRING_BYTES / 2)].to_owned()
        })
        .register_get("objects", |page: &mut Page| {
            page.sight.objects.iter().cloned().map(Dynamic::from).collect::<Array>()
        })
        .register_type_with_name::<Object>("Object")
        .register_get("url", |object: &mut Object| object.url.clone())
        .register_get("host", |object: &mut Object| crate::address::host(&object.url).to_owned())
        .register_get("text", |object: &mut Object| object.text.clone())
        .register_get("kind", |object: &mut Object| object.kind.name.to_owned())
        .register_get("size", |object: &mut Object| object.size.map_or(-1, |size| size as i64))
        .register_fn("is_a", |object: &mut Object, kind: &str| object.kind.is(kind));
    engine
}

impl Script {
    pub fn compile(source: &str) -> Result<Self, Mistake> {
        if source.len() > LONGEST_BYTES {
            return Err(mistake(Position::NONE, "A script is at most 64 KiB."));
        }
        let engine = engine(Answers::default(), TIME_FOR_A_TRIAL);
        let compiled = engine.compile(source.trim_start_matches('\u{feff}'));
        let ast = compiled.map_err(|error| mistake(error.position(), error.err_type()))?;
        let script = Self { ast, reads_sizes: source.contains(".size") };
        let is_miswritten = |function: rhai::ScriptFnMetadata| match function.name {
            "follow" => function.params.len() != 2,
            "keep" => function.params.len() != 1,
            _ => false,
        };
        if script.ast.iter_functions().any(is_miswritten)
            || !(script.defines("follow") || script.defines("keep"))
        {
            return Err(mistake(Position::NONE, "Define fn follow(page, link) or fn keep(page)."));
        }
        script.try_out(&engine).map(|()| script)
    }

    /// Rhai looks up properties and functions only when it runs, so misspelt ones are sought on a
    /// made-up page. Other failures may be due to that page, and are passed over.
    fn try_out(&self, engine: &Engine) -> Result<(), Mistake> {
        let url = String::from("http://example.invalid/");
        let (text, kind, relation) = (String::new(), Kind::link(), Relation::Link);
        let link = Object { url: url.clone(), text, kind, relation, nofollow: false, size: None };
        let sight = Arc::new(Sight { url, objects: vec![link.clone()], ..Sight::default() });
        let page = Page { sight, depth: 0 };
        let trials = [
            self.defines("follow").then(|| self.call(engine, "follow", (page.clone(), link))),
            self.defines("keep").then(|| self.call(engine, "keep", (page,))),
        ];
        let is_misspelt = |message: &str| {
            let is_unknown =
                ["Unknown property", "Function not found"].iter().any(|m| message.contains(m));
            is_unknown
                && !message.contains("(()")
                && !message.contains(", ()")
                && !message.contains("'()'")
        };
        trials.into_iter().try_for_each(|trial| match trial {
            Some(Err(Halt::Failed(mistake))) if is_misspelt(&mistake.message) => Err(mistake),
            _ => Ok(()),
        })
    }

    /// `follow` is called for the objects that `is_followable` passes.
    pub fn judge(
        &self,
        sight: Arc<Sight>,
        depth: u16,
        answers: Answers,
        is_followable: impl Fn(&Object) -> bool,
    ) -> Result<Verdict, Halt> {
        let (engine, page, mut verdict) =
            (engine(answers, TIME_FOR_A_PAGE), Page { sight, depth }, Verdict::default());
        if self.defines("follow") {
            for object in &page.sight.objects {
                let reply = match is_followable(object) {
                    true => self.call(&engine, "follow", (page.clone(), object.clone()))?,
                    false => Dynamic::FALSE,
                };
                let number = reply.as_int().ok().map(|n| n.clamp(0, 60_000) as u16);
                let flag = reply.as_bool().unwrap_or(false).then_some(0);
                verdict.follow.push(number.filter(|number| *number > 0).or(flag));
            }
        }
        if self.defines("keep") {
            let reply = self.call(&engine, "keep", (page,))?;
            let items = reply.clone().into_array().unwrap_or_else(|_| vec![reply]);
            let kept = |item: Dynamic| match item.as_bool() {
                Ok(keeps) => keeps.then(|| Kept::Page { note: String::new() }),
                Err(_) if item.is_unit() => None,
                Err(_) if item.is::<Object>() => item.try_cast().map(Kept::Object),
                Err(_) => Some(Kept::Page { note: item.to_string().chars().take(1000).collect() }),
            };
            verdict.kept = Some(items.into_iter().filter_map(kept).collect());
        }
        Ok(verdict)
    }

    fn defines(&self, name: &str) -> bool {
        self.ast.iter_functions().any(|function| function.name == name)
    }

    fn call(&self, engine: &Engine, name: &str, arguments: impl FuncArgs) -> Result<Dynamic, Halt> {
        let (options, mut scope) = (CallFnOptions::new().eval_ast(false), Scope::new());
        let reply = engine.call_fn_with_options(options, &mut scope, &self.ast, name, arguments);
        reply.map_err(|error| match error.unwrap_inner() {
            EvalAltResult::ErrorTerminated(question, _) if question.is_string() => {
                Halt::Question(question.to_string())
            }
            EvalAltResult::ErrorTerminated(_, at) => {
                Halt::Failed(mistake(*at, "The script took more than a second for this page."))
            }
            other => {
                let text = other.to_string();
                let text = text.rsplit_once(" (line ").map_or(&*text, |(message, _)| message);
                Halt::Failed(mistake(other.position(), &text[..text.floor_char_boundary(500)]))
            }
        })
    }
}
