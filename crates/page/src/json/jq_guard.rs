//! Rewrites a jq program so that each value it builds is measured before it can be used again.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::ops::Math;
use jaq_core::path::Part;

/// What the rewritten program calls. These are not themselves rewritten.
pub const GUARDS: &str = "
    def _sized: if _measure then . else . end;
    def _times($a; $b): ([$a, $b] | _repeats) as $checked | $a * $b;";

/// Filters whose result is larger than their input.
const GROWING: [&str; 12] = [
    "tojson",
    "fromjson",
    "tobytes",
    "explode",
    "escape_html",
    "escape_sh",
    "encode_uri",
    "encode_base64",
    "matches",
    "split_matches",
    "split_",
    "indices",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    Library,
}

pub fn guard(term: &mut Term<&str>, author: Author) {
    *term = match std::mem::take(term) {
        // Spelled out, `a += b` is measured at each place that it updates.
        Term::BinOp(place, BinaryOp::UpdateMath(operator), operand) => {
            let result =
                Term::BinOp(Term::Id.into(), BinaryOp::Math(operator), Term::Var("$_by").into());
            let update = Term::BinOp(place, BinaryOp::Update, result.into());
            Term::BinOp(operand, BinaryOp::Pipe(Some(Pattern::Var("$_by"))), update.into())
        }
        other => other,
    };
    children(term).into_iter().for_each(|child| guard(child, author));
    *term = match std::mem::take(term) {
        // `add` and `join` append to one value, and measuring all of it each time would be quadratic.
        Term::BinOp(left, add @ BinaryOp::Math(Math::Add), right)
            if author == Author::Library && matches!(*left, Term::Id) =>
        {
            Term::BinOp(left, add, measured(*right).into())
        }
        Term::BinOp(left, BinaryOp::Math(Math::Mul), right) => {
            measured(Term::Call("_times", vec![*left, *right]))
        }
        other if builds(&other) => measured(other),
        other => other,
    };
}

fn measured(term: Term<&str>) -> Term<&str> {
    Term::BinOp(term.into(), BinaryOp::Pipe(None), Term::Call("_sized", Vec::new()).into())
}

fn builds(term: &Term<&str>) -> bool {
    match term {
        Term::Arr(items) => items.is_some(),
        Term::Obj(fields) => !fields.is_empty(),
        Term::Str(_, parts) => parts.iter().any(|part| matches!(part, StrPart::Term(_))),
        Term::Call(name, _) => GROWING.contains(name),
        Term::BinOp(_, operator, _) => {
            matches!(
                operator,
                BinaryOp::Math(_) | BinaryOp::Assign | BinaryOp::Update | BinaryOp::UpdateAlt
            )
        }
        _ => false,
    }
}

fn children<'t, 's>(term: &'t mut Term<&'s str>) -> Vec<&'t mut Term<&'s str>> {
    match term {
        Term::Id
        | Term::Recurse
        | Term::Num(_)
        | Term::Break(_)
        | Term::Var(_)
        | Term::Arr(None) => Vec::new(),
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::Str(_, parts) => parts
            .iter_mut()
            .filter_map(|part| if let StrPart::Term(t) = part { Some(t) } else { None })
            .collect(),
        Term::Obj(fields) => fields
            .iter_mut()
            .flat_map(|(key, value)| [Some(key), value.as_mut()])
            .flatten()
            .collect(),
        Term::BinOp(left, BinaryOp::Pipe(Some(pattern)), right) => {
            keys(pattern).into_iter().chain([&mut **left, right]).collect()
        }
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, source, pattern, steps) => {
            keys(pattern).into_iter().chain([&mut **source]).chain(steps).collect()
        }
        Term::TryCatch(body, handler) => {
            [Some(&mut **body), handler.as_deref_mut()].into_iter().flatten().collect()
        }
        Term::IfThenElse(arms, otherwise) => arms
            .iter_mut()
            .flat_map(|(test, then)| [test, then])
            .chain(otherwise.as_deref_mut())
            .collect(),
        Term::Def(definitions, body) => {
            definitions.iter_mut().map(|d| &mut d.body).chain([&mut **body]).collect()
        }
        Term::Call(_, arguments) => arguments.iter_mut().collect(),
        Term::Path(start, path) => {
            let indices = path.0.iter_mut().flat_map(|(part, _)| match part {
                Part::Index(index) => [Some(index), None],
                Part::Range(from, to) => [from.as_mut(), to.as_mut()],
            });
            indices.flatten().chain([&mut **start]).collect()
        }
    }
}

fn keys<'t, 's>(pattern: &'t mut Pattern<&'s str>) -> Vec<&'t mut Term<&'s str>> {
    match pattern {
        Pattern::Var(_) => Vec::new(),
        Pattern::Arr(items) => items.iter_mut().flat_map(keys).collect(),
        Pattern::Obj(fields) => fields
            .iter_mut()
            .flat_map(|(key, inner)| keys(inner).into_iter().chain([key]))
            .collect(),
    }
}
