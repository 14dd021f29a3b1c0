//! Tells a check for robots, an error page or an empty shell from the page itself. A page that only
//! talks about such things is content, so wording counts only in a heading or on a nearly bare page.

use crate::Unreadable;
use crate::html::Facts;
use crate::lines::split_addresses;

/// A page with more text than this is the site's own, whatever its title.
const MAX_NOTICE_BYTES: usize = 2_000;
/// A bare page has no navigation, and at most this much text.
const MAX_BARE_BYTES: usize = 600;
const MAX_BARE_LINKS: usize = 2;

const CHALLENGE_HEADINGS: &str = "\
    just a moment|one moment,? please|one more step|attention required|please wait|are you (?:a )?(?:ro)?bot|\
    are you (?:a )?human|(?:ro)?bot (?:check|verification)|robot or human|(?:human|browser|security) \
    (?:check|verification)|security checkpoint|verification required|captcha|ddos-guard|client challenge|\
    pardon our interruption|einen (?:moment|augenblick)(?: bitte)?|nur einen moment|sicherheits(?:über)?prüfung|\
    un instant|un momento|um momento|even geduld|vérification de sécurité|verificación de seguridad|\
    один момент|вы не робот|请稍候|安全验证|人机验证|しばらくお待ちください|잠시만 기다리십시오";
const CHALLENGE_PHRASES: &str = "\
    (?:checking|verifying) your browser|checking if the site connection is secure|\
    (?:verify|verifying|confirm|prove|sure) (?:that )?you(?: are|['’]re) (?:a )?(?:human|not a (?:ro)?bot)|\
    enable javascript and cookies to continue|unusual traffic from your|press (?:&|and) hold|\
    complete the (?:security check|captcha)|enable js and disable any ad blocker|incapsula incident|\
    dass sie (?:ein mensch|kein roboter|kein bot) sind|browser wird (?:über|ge)prüft|überprüfung ihres browsers|\
    que vous (?:êtes (?:un |bien )?humain|n['’]êtes pas un robot)|vérification de votre navigateur|\
    que (?:eres|usted es|es) (?:un )?(?:ser )?humano|que no (?:eres|es) un robot|\
    (?:comprobando|verificando) (?:tu|su|seu) navegador|você (?:é humano|não é um robô)|\
    (?:che sei|di essere) un (?:essere )?umano|dat (?:u|je) een mens bent|что вы (?:не робот|человек)|\
    проверка (?:вашего )?браузера|您是真人|正在检查您的浏览器|人間であることを確認|ロボットではない|사람인지 확인";
const CHALLENGE_MARKUP: &str = "\
    _cf_chl_opt|cf-browser-verification|challenge-(?:form|stage|running)|captcha-delivery\\.com|px-captcha|\
    _Incapsula_Resource\\?(?:CW|SWU)|AwsWafIntegration|anubis_challenge|/errors/validateCaptcha";

const ERROR_HEADINGS: &str = "\
    (?:http )?(?:error|status)(?: code)?:? [45][0-9][0-9]|[45][0-9][0-9] error|40[34]|50[23]|error|\
    (?:page|file) not found|not found|forbidden|\
    unauthorized|access denied|too many requests|rate limit(?:ed| exceeded)|bad (?:gateway|request)|\
    gateway time-?out|(?:internal )?server error|(?:application|database|runtime) error|\
    (?:service|site|website) (?:is )?(?:temporarily |currently )?unavailable|temporarily unavailable|\
    an? (?:unexpected )?error (?:has )?occurred|something went wrong|request (?:blocked|rejected)|\
    (?:you have been|you['’]ve been) blocked|(?:(?:site|website) )?(?:is )?(?:down for|under) maintenance|\
    maintenance mode|site maintenance|(?:we['’]ll be |be )?(?:right back|back soon|back shortly)|\
    web server is down|account suspended|error establishing a database connection|\
    seite nicht gefunden|zugriff verweigert|interner serverfehler|wartungsmodus|ein fehler ist aufgetreten|\
    dienst nicht verfügbar|page (?:introuvable|non trouvée)|accès refusé|erreur interne(?: du serveur)?|\
    site en maintenance|service (?:temporairement )?indisponible|une erreur (?:est survenue|s['’]est produite)|\
    página no encontrada|acceso denegado|error interno(?: del servidor)?|servicio no disponible|\
    sitio en mantenimiento|página não encontrada|acesso negado|pagina non trovata|pagina niet gevonden|\
    страница не найдена|доступ запрещ[её]н|внутренняя ошибка сервера|сервис (?:временно )?недоступен|\
    页面(?:不存在|未找到)|服务器错误|服务不可用|网站维护中|ページが見つかりません|メンテナンス中|페이지를 찾을 수 없습니다";
const ERROR_PHRASES: &str = "\
    error establishing a database connection|fatal error: |sqlstate\\[|traceback \\(most recent call last\\)|\
    too many connections|upstream connect error|no healthy upstream|the requested url was (?:rejected|not found)|\
    briefly unavailable for scheduled maintenance|critical error on this website|\
    server-side exception has occurred|could not connect to (?:the )?database";
const APOLOGIES: &str = "\
    try again|come back|check back|später|réessayer|plus tard|más tarde|mais tarde|più tardi|позже|稍后|しばらく";

/// Whether the line, or its part before the site's name, is one of the headings.
macro_rules! heads {
    ($headings:expr, $line:expr) => {
        regex!(format!(
            "(?i)^(?:(?:oops|sorry|whoops)[!,.]* )?(?:(?:error |fehler |erreur |ошибка )?[45][0-9][0-9][ :.–—|-]+)?\
             (?:{})(?:[ .!?…。]*(?:$| [|–—·-] )| \\([45][0-9][0-9]\\))",
            $headings
        ))
        .is_match($line)
    };
}

pub(crate) fn check_html(source: &str, text: &str, facts: &Facts) -> Result<(), Unreadable> {
    if facts.cut_off {
        return Err(Unreadable::CutOff);
    }
    if facts.text_bytes > MAX_NOTICE_BYTES {
        return Ok(());
    }
    let (title, heading) = (facts.title.as_deref(), facts.heading.as_deref());
    let first_line = text.lines().next().map(|line| split_addresses(line).0);
    let name = || quoted(title.or(heading).or(first_line).unwrap_or("no title"));
    let headings = || [title, heading].into_iter().flatten();
    let lacks_navigation = facts.links <= MAX_BARE_LINKS;
    let is_bare = lacks_navigation && facts.text_bytes <= MAX_BARE_BYTES;

    let challenge_phrase = regex!(format!("(?i){CHALLENGE_PHRASES}"));
    let has_heading = headings().any(|line| heads!(CHALLENGE_HEADINGS, line));
    let has_phrase = challenge_phrase.is_match(text);
    let has_markup = || regex!(CHALLENGE_MARKUP).is_match(source);
    let has_widget =
        || regex!("(?i-u)captcha|turnstile|noindex|http-equiv=[\"']?refresh").is_match(source);
    let phrase_leads = headings().chain(first_line).any(|line| challenge_phrase.is_match(line));
    let is_challenge = if has_heading || phrase_leads {
        lacks_navigation && (has_phrase || is_bare) || has_markup() || (has_phrase && has_widget())
    } else {
        let is_tiny = facts.text_bytes <= MAX_BARE_BYTES / 3;
        // Whatever its language, a tiny page with a captcha and nothing to fill in is only the captcha.
        let is_only_widget = || {
            regex!("(?i-u)g-recaptcha|h-captcha|cf-turnstile").is_match(source)
                && !regex!("(?i-u)<textarea|type=[\"']?(?:text[\"' >]|email|password)")
                    .is_match(source)
        };
        let asks = has_phrase && (facts.has_scripts || has_widget());
        is_bare && (has_markup() || (is_tiny && (asks || is_only_widget())))
    };
    if is_challenge {
        return Err(Unreadable::Challenge(name()));
    }

    let is_error = |line: Option<&str>| line.map(|line| heads!(ERROR_HEADINGS, line));
    let apologises = || regex!(format!("(?i){APOLOGIES}")).is_match(text);
    let is_error_page = match (is_error(title), is_error(heading)) {
        (Some(true), Some(true) | None) => true,
        (Some(true), _) | (_, Some(true)) => lacks_navigation || apologises(),
        (None, None) => is_bare && check_message(text).is_err(),
        _ => is_bare && regex!(format!("(?i){ERROR_PHRASES}")).is_match(text),
    };
    if is_error_page {
        let says_so = headings().find(|line| heads!(ERROR_HEADINGS, line));
        return Err(Unreadable::ErrorPage(says_so.map_or_else(name, quoted)));
    }
    Ok(())
}

/// Refuses a short plain message that is only a server's error. A bare number may be a reading.
pub(crate) fn check_message(text: &str) -> Result<(), Unreadable> {
    let is_error = text.len() <= MAX_BARE_BYTES
        && text.contains(' ')
        && (heads!(ERROR_HEADINGS, text)
            || regex!(format!("(?i)^(?:.{{0,20}}(?:{ERROR_PHRASES})|error code: [0-9]+$)"))
                .is_match(text));
    if is_error { Err(Unreadable::ErrorPage(quoted(text))) } else { Ok(()) }
}

/// Refuses a page with nothing to read besides its title and a word about loading or scripts.
pub(crate) fn check_not_blank(text: &str, facts: &Facts) -> Result<(), Unreadable> {
    if facts.text_bytes + facts.noscript_bytes > MAX_BARE_BYTES / 2 {
        return Ok(());
    }
    let waiting = regex!(
        "(?i)javascript|^(?:loading|please wait|lädt|wird geladen|laden|chargement|cargando|carregando|\
         caricamento|загрузка|加载中|読み込み中)[^0-9]{0,16}$"
    );
    let lines = || text.lines().skip(usize::from(facts.title.is_some()));
    let is_waiting = |line| waiting.is_match(split_addresses(line).0);
    if lines().next().is_none() && !facts.has_scripts {
        return Err(Unreadable::Empty);
    }
    let shows_nothing = facts.text_bytes == 0 && facts.pictures == 0 && facts.links == 0;
    if facts.has_scripts && (lines().all(is_waiting) || (shows_nothing && lines().any(is_waiting)))
    {
        return Err(Unreadable::NeedsScripts);
    }
    Ok(())
}

fn quoted(line: &str) -> String {
    line.lines().next().unwrap_or_default().chars().take(80).collect()
}
