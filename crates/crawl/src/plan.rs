//! A request, checked and compiled, and what it makes of each page.

use std::collections::HashSet;
use std::sync::Arc;

use model::Problem;
use model::robot::{CrawlRequest, Finding, Report};

use crate::address::{self, starts_like};
use crate::frontier::{Lead, Step};
use crate::kinds::Kind;
use crate::query::{Match, Objects, Query};
use crate::script::{Answers, Halt, Kept, Script, Verdict};
use crate::sight::{Object, Relation, Sight};

const MOST_PAGES: u32 = 5_000_000;
const MOST_CONNECTIONS: u16 = 512;
const MOST_PATTERNS: usize = 100;

pub struct Plan {
    pub request: CrawlRequest,
    pub script: Option<Script>,
    query: Query,
    sites: HashSet<String>,
    include: Vec<String>,
    exclude: Vec<String>,
}

impl Plan {
    /// The request's `urls` must be whole addresses already.
    pub fn new(request: CrawlRequest) -> Result<Self, Problem> {
        let mut query: Query =
            request.query.parse().map_err(|mistake| Problem::invalid("query", mistake))?;
        let script = (!request.script.trim().is_empty()).then(|| Script::compile(&request.script));
        let script = script.transpose().map_err(|mistake| Problem::invalid("script", mistake))?;
        let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        let CrawlRequest { agent, report, .. } = &request;
        let checks = [
            ("query", *report != Report::Search || query.has_keywords(), "Give words to look for."),
            ("radius", request.radius <= 10_000, "The radius is at most 10,000."),
            (
                "max_pages",
                (1..=MOST_PAGES).contains(&request.max_pages),
                "Allow 1 to 5,000,000 pages.",
            ),
            (
                "connections",
                (1..=MOST_CONNECTIONS).contains(&request.connections),
                "Allow 1 to 512 connections.",
            ),
            ("include", request.include.len() <= MOST_PATTERNS, "Give at most 100 patterns."),
            ("exclude", request.exclude.len() <= MOST_PATTERNS, "Give at most 100 patterns."),
            (
                "agent",
                (1..=64).contains(&agent.len()) && agent.bytes().all(is_token),
                "An agent's name is one word, such as ExampleBot.",
            ),
        ];
        if let Some((field, _, rule)) = checks.into_iter().find(|(_, holds, _)| !holds) {
            return Err(Problem::invalid(field, rule));
        }
        query.listed = query.listed.or(match report {
            Report::Links => Some(Objects::of("link")),
            Report::Pictures => Some(Objects::of("image")),
            Report::Feeds => Some(Objects::of("feed")),
            Report::Live => Some(Objects::of("live")),
            _ => None,
        });
        let anywhere = |patterns: &[String]| {
            let given = patterns.iter().map(|p| p.trim()).filter(|pattern| !pattern.is_empty());
            given.map(|pattern| format!("*{pattern}")).collect()
        };
        let (include, exclude) = (anywhere(&request.include), anywhere(&request.exclude));
        let sites = request.urls.iter().map(|url| address::site(url).into()).collect();
        Ok(Self { request, script, query, sites, include, exclude })
    }

    pub fn is_join(&self) -> bool {
        self.query.is_join
    }

    pub fn reads_text(&self) -> bool {
        self.request.index || self.query.reads_text || self.script.is_some()
    }

    pub fn excludes(&self, url: &str) -> bool {
        self.exclude.iter().any(|pattern| starts_like(url, pattern))
    }

    /// Whether the limits by pattern and by site let the robot go there.
    pub fn admits(&self, url: &str) -> bool {
        let is_included =
            self.include.is_empty() || self.include.iter().any(|p| starts_like(url, p));
        is_included && self.admits_site(url)
    }

    /// The same without `include`, which chooses among pages rather than ways to them.
    pub fn admits_site(&self, url: &str) -> bool {
        let is_on_site = || {
            let parents = |site| Some(str::split_once(site, '.')?.1);
            let mut sites = std::iter::successors(Some(address::site(url)), |site| parents(*site));
            sites.any(|site| self.sites.contains(site))
        };
        !self.excludes(url) && (!self.request.same_site || is_on_site())
    }

    pub fn may_follow(&self, page: &Sight, object: &Object) -> bool {
        let is_page = object.kind == Kind::link() && object.relation != Relation::Embedded;
        is_page && !page.nofollow && !object.nofollow && self.admits(&object.url)
    }

    /// Whether the answer depends on what the object's server says of it.
    pub fn needs_probe(&self, page: &Sight, depth: u16, object: &Object) -> bool {
        let is_visited = || depth < self.request.radius && self.may_follow(page, object);
        let is_needed = match self.request.report {
            Report::Broken => !is_visited(),
            // A stream often has an address like any file's, and only its reply tells.
            Report::Live => object.kind.is("audio") || object.kind.is("video"),
            _ => false,
        };
        let script_asks = self.script.as_ref().is_some_and(|script| script.reads_sizes);
        (is_needed || self.query.needs_size(object) || (script_asks && object.kind != Kind::link()))
            && object.url.starts_with("http")
            && !(page.nofollow || object.nofollow || self.excludes(&object.url))
    }

    pub fn run_script(
        &self,
        page: Arc<Sight>,
        depth: u16,
        answers: Answers,
    ) -> Result<Verdict, Halt> {
        let Some(script) = &self.script else { return Ok(Verdict::default()) };
        // Beyond the radius the script is not asked, lest it put questions that decide nothing.
        let is_in_reach = |link: &Object| match self.step(&page, depth, link) {
            Step::Link => depth < self.request.radius,
            step => step == Step::Forward,
        };
        script.judge(page.clone(), depth, answers, is_in_reach)
    }

    /// `row` is the page's own. The leads are its links, whether or not they are to be followed.
    pub fn conclude(
        &self,
        page: &mut Sight,
        row: Finding,
        verdict: Verdict,
    ) -> (Vec<Finding>, Vec<Lead>) {
        let (matched, depth) = (self.query.judge(page), row.depth);
        let score = matched.as_ref().map_or(0.0, |matched| matched.score);
        let findings = matched.map(|matched| self.findings(page, row, matched, verdict.kept));
        let steps: Vec<_> = page.objects.iter().map(|link| self.step(page, depth, link)).collect();
        let lead = |(at, (link, step)): (usize, (Object, Step))| {
            let scripted = verdict.follow.get(at).copied().unwrap_or(Some(0));
            let promise = match scripted {
                Some(0) if self.request.best_first => {
                    (self.query.promise(&link) as f32 * 1000.0 + score * 100.0) as u16
                }
                _ => scripted.unwrap_or(0),
            };
            let step = if scripted.is_some() { step } else { Step::None };
            let Object { url, text, relation, .. } = link;
            (relation != Relation::Embedded).then_some(Lead { url, text, step, promise })
        };
        let leads = page.objects.drain(..).zip(steps).enumerate().filter_map(lead).collect();
        (findings.unwrap_or_default(), leads)
    }

    fn step(&self, page: &Sight, depth: u16, link: &Object) -> Step {
        // The patterns that choose pages would otherwise shut out the sitemaps that list them.
        let is_sitemap = || [".xml", ".gz"].iter().any(|ending| link.url.ends_with(ending));
        let is_nested = link.relation == Relation::Listed && is_sitemap();
        match link.relation {
            _ if is_nested && depth == 0 && self.admits_site(&link.url) => Step::Forward,
            _ if !self.may_follow(page, link) => Step::None,
            Relation::Refresh => Step::Forward,
            Relation::Listed if depth == 0 => Step::Forward,
            _ => Step::Link,
        }
    }

    fn findings(
        &self,
        page: &Sight,
        row: Finding,
        matched: Match,
        kept: Option<Vec<Kept>>,
    ) -> Vec<Finding> {
        let row = Finding { score: matched.score, note: matched.snippet, ..row };
        let of_object = |object: &Object| object_row(object, &row);
        let of_kept = |kept| match kept {
            Kept::Page { note } if note.is_empty() => row.clone(),
            Kept::Page { note } => Finding { note, ..row.clone() },
            Kept::Object(object) => of_object(&object),
        };
        match (kept, &self.query.listed, self.request.report) {
            (Some(kept), ..) => kept.into_iter().map(of_kept).collect(),
            (_, Some(listed), _) => {
                page.objects.iter().filter(|object| listed.include(object)).map(of_object).collect()
            }
            (.., Report::Broken) => Vec::new(),
            (.., Report::Index | Report::Search) if page.noindex => Vec::new(),
            (.., Report::Statistics) => {
                page.objects.iter().map(of_object).chain([row.clone()]).collect()
            }
            _ => vec![row],
        }
    }
}

/// The row of an object that was found on `page`.
pub fn object_row(object: &Object, page: &Finding) -> Finding {
    Finding {
        url: object.url.clone(),
        title: object.text.clone(),
        kind: object.kind.name.into(),
        pages: vec![page.url.clone()],
        depth: page.depth + 1,
        size: object.size,
        ..Finding::default()
    }
}
