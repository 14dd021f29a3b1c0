//! The wording of relative times, counters, clocks, render times and ids in the major languages,
//! as regular expressions. `text` decides from their surroundings which matches are noise.

const DIGIT: &str = "[0-9０-９٠-٩۰-۹०-९]";

pub const SHORT_UNITS: &str = "\
    seconds?|secs?\\.?|minutes?|mins?\\.?|hours?|hrs?\\.?|[smh]|\
    sekunden?|sek\\.?|minuten|stunden?|std\\.?|secondes?|heures?|segundos?|minutos?|horas?|\
    second[io]|minut[iy]?|or[ae]|seconden|minuut|uur|uren|sekund(?:er|y|ę)?|minut(?:ter|er|ę|ami|ou)|\
    timm(?:e|ar)|timer?|godzin[yę]?|godz\\.|hodin(?:ami|ou)|saniye|dakika|saat|detik|menit|jam|\
    giây|phút|giờ|sekuntia?|minuuttia?|tuntia?|secunde|oră|λεπτ[άό]|ώρ(?:α|ες)|\
    секунд[уыи]?|сек\\.?|минут[уы]?|мин\\.?|час(?:а|ов)?|ч\\.?|хвилин[уи]?|годин[уи]?|\
    秒钟?|分钟|分鐘|分|个?小时|個?小時|時間|초|분|시간|ثانية|ثوانٍ?|دقيقة|دقائق|دقيقتين|ساعة|ساعات|ساعتين|\
    دقیقه|ساعت|דקות|דקה|שעות|שעה|सेकंड|मिनट|घंटे|घंटा|วินาที|นาที|ชั่วโมง";
const LONG_UNITS: &str = "\
    days?|weeks?|wks?\\.?|months?|mos?\\.?|[dwj]|tag(?:en)?|wochen?|monat(?:en)?|jours?|semaines?|mois|\
    d[ií]as?|semanas?|m[eê]s(?:es)?|giorn[io]|settiman[ae]|mes[ei]|dag(?:en|ar|er|e)?|weken|\
    maand(?:en)?|veck(?:a|or)|uk?g?er?|mån(?:ad|ed)(?:er)?|dzień|dni|tydzień|tygodnie?|miesiące?|\
    miesięcy|dn(?:y|em)|týdn(?:y|em)|měsíc(?:i|em)|gün|hafta|ay|hari|minggu|bulan|ngày|tuần|tháng|\
    päivää?|viikkoa?|kuukautta|zile|ημέρ(?:α|ες)|день|дн(?:я|ей|і|ів)|дн\\.|недел[юиь]|месяц(?:а|ев)?|\
    тиж(?:день|ні|нів)|місяц(?:ь|і|ів)|天|日|周|週間?|个?星期|[个個ヶかカヵケ]月|일|주|개월|달|\
    يومًا|يوم|أيام|يومين|أسبوع|أسابيع|أسبوعين|شهر|أشهر|شهرين|روز|هفته|ماه|ימים|יום|दिन|हफ़्ते|सप्ताह|महीने|\
    วัน|สัปดาห์|เดือน";
pub const YEAR_UNITS: &str = "\
    years?|yrs?\\.?|y|jahr(?:en)?|ans?|a[ñn]os?|ann[io]|jaar|år|rok|lata?|lety|yıl|tahun|năm|vuotta|\
    года?|лет|рік|рок(?:и|ів)|年|년|سنة|سنوات|سنتين|سال|שנים|साल|वर्ष|ปี";
const SMALL_NUMBERS: &str = "\
    an?|one|a few|a couple of|few|several|half an|eine[rm]|wenigen|einigen|ein paar|une?|quelques|\
    un[ao]s?|uma?|alguns|poch[ie]|qualche|een|enkele|en|ett|bir|birkaç|несколько|пару|几|幾|数|半|一|몇|한";
const ROUGHLY: &str = "\
    about|around|over|almost|nearly|less than|more than|etwa|ca\\.|über|fast|weniger als|mehr als|\
    environ|plus de|moins d['’]|presque|cerca de|más de|menos de|mais de|alrededor de|circa|ongeveer|\
    około|около|более|меньше|约|大约|約|약";
const AGO_BEFORE: &str = "vor|il y a|hace|há|faz|acum|před|πριν(?: από)?|منذ|قبل|לפני";
const AGO_AFTER: &str = "\
    ago|fa|geleden|sedan|siden|temu|назад|тому|önce|sitten|(?:yang )?lalu|trước|atrás|[之以]?前|전|\
    पहले|ที่แล้ว|ที่ผ่านมา|پیش";

/// Relative times with no number in them.
pub const NAMED_TIMES: &str = "\
    just now|(?:a )?moments? ago|yesterday|last (?:week|month|year)|gerade eben|soeben|(?:vor)?gestern|\
    letzte[nrs]? (?:woche|monat|jahr)|à l['’]instant|(?:avant-)?hier|la semaine dernière|le mois dernier|\
    ahora mismo|justo ahora|hace un momento|(?:ante)?ayer|la semana pasada|el mes pasado|agora mesmo|\
    agora há pouco|(?:ante)?ontem|proprio ora|poco fa|ieri|zojuist|gisteren|i ?går|przed chwilą|wczoraj|\
    včera|az önce|dün|baru saja|kemarin|vừa xong|hôm qua|только что|(?:поза)?вчера|щойно|вчора|\
    刚刚|剛剛|[昨前]天|たった今|一?昨日|방금(?: 전)?|어제|أمس";
pub const TODAY: &str = "\
    today|heute|aujourd['’]hui|hoy|hoje|oggi|vandaag|dzisiaj|bugün|сегодня|сьогодні|今天|今日|오늘";

/// Words that say when something was done to the page, and so mark a time as a stamp.
pub const STAMP_WORDS: &str = "\
    posted|publish|updated|edited|modified|added|asked|answered|replied|reply|comment|submitted|\
    created|opened|uploaded|listed|joined|seen|active|checked|written|wrote|last post|\
    veröffentlicht|aktualisiert|gepostet|geschrieben|bearbeitet|geändert|erstellt|publié|posté|\
    mise? à jour|modifié|ajouté|publicad|actualizad|atualizad|editad|postad|enviad|pubblicat|aggiornat|\
    geplaatst|bijgewerkt|publicerad|uppdaterad|opublikowan|dodan|zaktualizowan|yayınlan|güncellen|\
    опубликован|обновлен|обновлён|добавлен|изменен|опублікован|оновлен|\
    发布|发表|更新|發布|發表|回复|投稿|公開|작성|게시|업데이트|نشر";

pub const VIEW_NOUNS: &str = "\
    (?:page ?)?views?|aufrufe?|seitenaufrufe|ansichten|zugriffe|vues?|affichages|consultations|\
    vistas?|visualizaci(?:ón|ones)|visualizaç(?:ão|ões)|visualizzazion[ei]|weergaven?|visningar|\
    visninger|wyświetle(?:ń|ni[ae])|odsłony?|zobrazení|görüntülen?me|tayangan|lượt xem|\
    просмотр(?:а|ов|ы)?|перегляд(?:и|ів)?|次?(?:浏览|瀏覽|阅读|閱讀|观看|觀看|点击|播放|访问)(?:量|数|數|次数|次數)?|\
    回?(?:閲覧|視聴|表示|再生|アクセス)回?数?|ビュー|조회수?|مشاهدة|مشاهدات|बार देखा गया";
const VISIT_NOUNS: &str = "\
    hits?|reads|visits?|(?:unique )?visitors?|besuche(?:r|rzähler)?|visites?|visiteurs?|visitas?|\
    visitantes?|lecturas|visitatori|bezoekers|odwiedzin|ziyaretçi|посещени[еяй]|посетител(?:ь|я|ей|и)|\
    访客数?|訪問者数?|방문자수?";
/// Words that may stand beside a count without making it a statement about something else.
pub const COUNTER_FILLERS: &str = "\
    this|the|page|post|article|site|has|had|total|in|today|so far|since|and|number of|all time|\
    insgesamt|gesamt|heute|anzahl|der|nombre de|au|número de|de|en|totale?s?|hoy|всего|сегодня|количество|\
    总|累计|本文|本站|累計|合計|총";
/// Words that make a count a limit.
pub const LIMIT_WORDS: &str =
    "capacit|capacid|max|limit|up to|allowed|kapazität|höchstens|aforo|вместимость|定員";

/// A count: `1,024`, `1 024`, `1.2k`, `3万`.
pub fn count() -> String {
    format!(
        "{DIGIT}+(?:[.,'’ ]{DIGIT}{{3}})*(?:[.,]{DIGIT}+)?\
         (?: ?(?:[km]|mil|mio\\.|mln|тыс\\.?|млн|[万萬亿千]|[천만]))?\\+?"
    )
}

fn duration(quantity: &str) -> String {
    let part = format!("{quantity} ?(?:{SHORT_UNITS}|{LONG_UNITS}|{YEAR_UNITS})");
    format!("(?:(?:{ROUGHLY}) ?|[~<] ?)?{part}(?:,? ?(?:and |und |et |y |e |и )?{part})*")
}

pub fn time_ago() -> String {
    let duration = duration(&format!("(?:{DIGIT}+(?:[.,]{DIGIT}+)?|(?:{SMALL_NUMBERS})[ '’]?)"));
    // Russian, Polish, Arabic and Hebrew leave out a "one".
    let bare = "(?:секунду|минуту|час|день|неделю|месяц|год|хвилину|годину|minutę|godzinę|tydzień) \
                (?:назад|тому|temu)|(?:منذ|قبل|לפני) (?:دقيقة|دقيقتين|ساعة|ساعتين|يوم|يومين|דקה|שעה)";
    format!("(?:{AGO_BEFORE}) {duration}|(?:f[öo]r )?{duration} ?(?:{AGO_AFTER})|{bare}")
}

/// `3h` or `in 5 minutes`: relative only where the markup says that it is a moment.
pub fn bare_duration() -> String {
    let duration = duration(&format!("(?:{DIGIT}+|an? )"));
    format!(
        "now|(?:(?:in|dans|en|em|tra|fra|over|za|через) )?{duration}\
         (?: ?(?:left|remaining|from now|后|後|후))?"
    )
}

pub fn named_time() -> String {
    let at = "(?:at|um|à|a las|às|alle|om|o|в)";
    format!("(?:{NAMED_TIMES}|{TODAY})(?:,? ?(?:{at} )?{TIME_OF_DAY}(?: ?[ap]m| uhr)?)?")
}

/// A count of views or visits, which is noise only when it stands by itself.
pub fn counter() -> String {
    let (count, nouns) = (count(), format!("(?:{VIEW_NOUNS}|{VISIT_NOUNS})"));
    format!(
        "{count} ?(?:de )?{nouns}|\
         {nouns}(?: count(?:er)?| today| total| heute)? ?[:：]? ?{count}(?: ?[次回회人])?|👁\u{FE0F}? ?{count}"
    )
}

/// Wording that can only be a live count of visits.
pub fn sure_counter() -> String {
    let count = count();
    let people = "(?:registered |other |active )?(?:users?|guests?|members?|visitors?|people|persons?|\
                  others|shoppers|customers|benutzer|besucher|gäste|nutzer|personen|utilisateurs?|visiteurs?|\
                  personnes?|usuarios?|usuários?|personas?|pessoas?|utenti|пользовател(?:ь|я|ей)|человека?)";
    format!(
        "(?:viewed|read|visited|accessed|seen|vue?|lue?|consultée?|vist[oa]|le[ií]d[oa]|lid[oa]|lett[oa]|\
            visualizzat[oa]|просмотрен[оа]?|прочитано):? {count} (?:times?|fois|veces|vez(?:es)?|volte|раза?)|\
         {count}[ -]?(?:mal|x|keer) (?:aufgerufen|gelesen|angesehen|besucht|bekeken|gelezen)|\
         (?:visitor|besucher|visiteur|visitante|visitatore|посетитель) ?\
            (?:number|no\\.?|nummer|nr\\.?|numéro|n[°º]|n[úu]mero|номер|[#№]):? ?{count}|\
         you are (?:the |our )?(?:visitor {count}|{count}(?:st|nd|rd|th) visitor)|der {count}\\.? besucher|\
         第 ?{count} ?位访[客问]者?|{count} ?[人番]目の(?:訪問者|お客様)|{count} ?人(?:在线|在線|正在浏览|が閲覧中)|\
         {count} {people}(?: are| is| sind)?(?: currently| now| gerade)? \
            (?:online|en ligne|en línea|онлайн|viewing|looking at this|watching this|sehen sich|regardent)|\
         (?:{people} online(?: now)?|online now|currently online|在线人数|сейчас на сайте) ?[:：] ?{count}"
    )
}

pub const TIME_OF_DAY: &str = "[0-9]{1,2}[:h時时][0-9]{2}(?:[:分][0-9]{2}(?:\\.[0-9]+)?)?";

/// A run of dates, times and zones, in any order and any of the usual forms.
pub fn moment() -> String {
    let name = "(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\
        die|mit|don|fre|sam|son|mär|mai|okt|dez|lun|mer|jeu|ven|dim|fév|avr|jui|aoû|déc|mié|jue|vie|sáb|dom|\
        ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)\
        [a-zäéûçа-я]{0,7}\\.?";
    let number =
        "[0-9]{1,4}(?:[-/.:th][0-9]{1,6})*(?:st|nd|rd|th|[z.年月日時时点分秒년월일시분초])?";
    let part = format!("(?:{number}|{name})");
    let zone =
        "(?: ?(?:[ap]\\.?m\\.?|uhr|utc|gmt|(?-i:[A-Z]{1,3}T|MSK|MES?Z)|[+-][0-9]{2}:?[0-9]{2}))*";
    // It cannot end in a short bare number, which may be whatever comes next on the line.
    let last = "[0-9]{1,4}(?:[-/.:th][0-9]{1,6})+z?|(?:19|20)[0-9]{2}|[0-9]{1,2}[日分秒일분초]";
    format!("(?:{part}(?:,? ?| (?:at|um|à|de|a las|às|alle|в|of|-) )){{0,7}}(?:{last}){zone}")
}

/// The present time, announced as such.
pub fn clock() -> String {
    let label = "(?:current|server|system)(?: local| server)? (?:date and time|time|date)(?: is)?|\
        local time(?: now| is)|the time(?: now)? is(?: now| currently)?|time now|it is (?:now|currently)|\
        today is|today['’]s date(?: is)?|page (?:was )?(?:generated|rendered|served|loaded|cached)(?: on| at)?|\
        (?:generated|rendered|served) at|aktuelle (?:uhr)?zeit|serverzeit|es ist jetzt|heute ist(?: der)?|\
        seite (?:generiert|erzeugt) am|heure (?:actuelle|du serveur)|il est actuellement|nous sommes le|\
        page générée le|hora (?:actual|atual|del servidor|do servidor)|hoy es|página generada el|\
        ora (?:attuale|del server)|huidige tijd|aktualny czas|текущее время|время сервера|\
        (?:当前|现在|服务器|系统)时间是?|現在時間|現在の?時刻は?|현재 시[간각]";
    format!("(?:{label}) ?[:：]? ?{}", moment())
}

/// How long the server took, with the count of queries and memory that often follows.
pub fn render_time() -> String {
    let span = "[0-9]+(?:[.,][0-9]+)? ?(?:second\\(s\\)|(?:milli)?seconds?|secs?|ms|µs|s|(?:milli)?sekunden?|sek|secondes?|\
        segundos?|secondi|seconden|секунд[ыу]?|сек|мс|с|毫秒|ミリ秒|秒|초)";
    let made = "generated|rendered|served|created|built|loaded|processed|executed|generiert|erstellt|\
        erzeugt|générée?|generad[ao]|gerad[ao]|generat[ao]|gegenereerd|wygenerowan[ao]|сгенерирован[ао]?|создана";
    let label = "(?:render(?:ing)?|generation|execution|(?:page )?load|query|parse) time|(?:query|search|page) took|\
        ladezeit|generierungszeit|temps (?:de génération|d['’]exécution|de chargement)|\
        tiempo de (?:carga|ejecución|generación)|время (?:генерации|выполнения)(?: страницы)?|\
        (?:执行|生成|加载|処理|実行)(?:时间|時間)|页面耗时";
    let cost = "[0-9]+ (?:(?:database|db|sql) )?(?:quer(?:y|ies)|abfragen|requêtes?|consultas?|запрос(?:а|ов)?)|\
        (?:queries|запросов): ?[0-9]+|(?:memory|mem)(?: usage| used)?:? [0-9.,]+ ?[km]i?b|[0-9.,]+ ?[km]i?b(?: of)? (?:memory|ram)";
    let joint = "[ ,.;(|·-]*(?:(?:with|using|and|mit|avec|con|com) )?";
    format!(
        "(?:(?:{made}) (?:in|en|em|w|за) {span}|(?:{label}) ?[:：]? ?{span}|in {span} (?:{made})|\
         (?:{cost})(?: in|\\.|,) {span}|\\(0[.,][0-9]+ (?:seconds|sekunden|secondes|segundos)\\))\
         (?:{joint}(?:{cost}))*"
    )
}

pub fn token() -> String {
    "(?:(?:request|ray|trace|correlation|session)[ _-]?id|(?:csrf|xsrf)[ _-]?token|nonce|\
      anfrage-id|sitzungs-id|id de (?:la )?(?:requête|solicitud|session|sesión)|请求 ?id|リクエストid) ?[:：=#]? ?\
     (?:[0-9a-z_+/=-]*(?:[a-z][0-9]|[0-9][a-z])[0-9a-z_+/=-]*)"
        .to_owned()
}
