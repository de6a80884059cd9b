"""What notices say, in the major languages. Each pattern is matched against `fold`ed text."""

import re
import unicodedata


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("i̇", "i").strip()


def _any(*lines: str) -> re.Pattern[str]:
    return re.compile("|".join(lines))


LOGIN = _any(
    r"\b(?:sign|log)[ -]?(?:in|on)\b(?: to\b.*)?|single sign-on|authenticat(?:e|ion)\b|two-factor.*|verification code",
    r"\banmeld(?:en|ung)|einloggen|\bconnexion|se connecter|identifiez-vous|inici(?:ar|o de) sesi[oó]n|\bacceder\b",
    r"\baccedi\b|\bentrar\b|iniciar sessão|inloggen|aanmelden|zaloguj|logowanie|logga in|giriş yap|oturum aç",
    r"\bmasuk\b|\bвход\b|войти|авторизация|увійти|登录|登入|ログイン|サインイン|로그인|تسجيل الدخول|लॉग ?इन|đăng nhập",
    r"เข้าสู่ระบบ",
)
SIGNED_OUT = _any(
    r"session (?:has |is )?(?:expired|timed out|ended|invalid)|(?:been|are|were) (?:logged|signed) (?:out|off)",
    r"(?:please|must|need to) (?:be )?(?:log|sign)(?:ged|ed)?[ -]?(?:in|on)\b|(?:login|authentication) required",
    r"not (?:logged in|authenticated)|unauthenticated|\bunauthori[sz]ed\b(?! use| access is| reprod)",
    r"(?:invalid|expired)[ _]token|token (?:has |is )?expired|credentials were not provided",
    r"sitzung (?:ist )?abgelaufen|melden sie sich (?:erneut )?an|session (?:a )?expiré|veuillez vous (?:re)?connecter",
    r"sesión (?:ha )?(?:caducad|expirad)|sessione (?:è )?scaduta|sessão expir|sessie (?:is )?verlopen|sesja wygasła",
    r"сессия истекла|сеанс истек|会话已?过期|登录已?(?:过期|超时)|请先?登录|セッション.{0,8}(?:切れ|タイムアウト)",
    r"ログインしてください|세션이 만료|انتهت (?:صلاحية )?الجلسة|oturum.{0,12}(?:doldu|sona erdi)",
)
INVITATION = _any(r"(?:log|sign)\w*[ -]?in (?:or \w+ )?to (?:write|leave|post|comment|review|rate|reply|add|save|buy)")
CAPTCHA = _any(
    r"(?:complete|solve|enter) the captcha|^captcha$",
    r"(?:verify|confirm|prove)(?:ing)? (?:that )?you(?:'re| are) (?:a )?human|are you (?:a )?(?:human|robot)",
    r"not a (?:ro)?bot\b|checking (?:your browser|if the site connection)|^just a moment",
    r"(?:human|bot) (?:verification|check)|robot check|^security check|^attention required|press (?:&|and) hold",
    r"enable javascript and cookies to continue|characters you see|pardon our interruption|kein roboter",
    r"dass sie ein mensch|pas un robot|vous êtes (?:un )?humain|no (?:soy|eres) un robot|eres (?:un )?humano",
    r"non (?:sono|sei) un robot|não (?:sou|é) um robô|geen robot|nie jeste(?:m|ś) robotem|robot (?:değil|olmad)",
    r"не робот|人机验证|安全验证|ロボットではありません|로봇이 아닙니다|لست روبوت",
)
BLOCK = _any(
    r"access (?:is |was |has been |to this \w+ (?:is |has been ))?(?:denied|blocked|restricted)|permission denied",
    r"403 forbidden|^forbidden$|too many requests|rate limit(?:ed| exceeded)",
    r"(?:been|are|was|is) (?:temporarily )?(?:blocked|banned)\b|request (?:was )?(?:blocked|rejected|unsuccessful)",
    r"url was rejected|unusual (?:traffic|activity)|automated (?:queries|access)",
    r"(?:don't|do not) have (?:permission|access)|not authori[sz]ed to|account (?:is |has been )?(?:locked|suspended)",
    r"zugriff (?:verweigert|gesperrt)|zu viele anfragen|accès (?:refusé|interdit|bloqué)|trop de requêtes",
    r"acceso (?:denegado|bloqueado)|demasiadas solicitudes|accesso negato|troppe richieste",
    r"acesso (?:negado|bloqueado)|toegang geweigerd|odmowa dostępu|dostęp zabroniony|åtkomst nekad",
    r"erişim (?:engellendi|reddedildi)|akses ditolak|доступ (?:запрещ[её]н|ограничен|заборонено)",
    r"слишком много запросов|访问被拒绝|拒绝访问|禁止访问|过于频繁|アクセスが?(?:拒否|制限)|접근이? (?:거부|차단)",
    r"تم رفض الوصول|पहुंच अस्वीकृत|truy cập bị từ chối",
)
MAINTENANCE = _any(
    r"(?:down|closed|offline|unavailable) (?:for|due to) (?:\w+ )?maintenance",
    r"(?:under|undergoing|performing|carrying out) (?:\w+ ){0,2}maintenance|maintenance (?:mode|in progress)",
    r"^(?:site |system |scheduled |planned )?maintenance$|(?:be (?:right )?|^)back (?:soon|shortly)",
    r"(?:service|site|system|portal|page) (?:is )?(?:temporarily |currently )?(?:unavailable|offline)",
    r"^temporarily unavailable|wartungs(?:arbeiten|modus)|vorübergehend nicht (?:verfügbar|erreichbar)|en maintenance",
    r"maintenance en cours|(?:service|site) (?:temporairement |momentanément )?indisponible|en mantenimiento",
    r"servicio no disponible|in manutenzione|em manutenção|(?:in|wegens) onderhoud|przerwa techniczna",
    r"prace (?:serwisowe|konserwacyjne)|underhåll pågår|bakım(?:da| çalışması)|(?:dalam|sedang) pemeliharaan",
    r"технически[ех] (?:работ|обслуживан)\w*|технічні роботи|(?:系统|网站|系統|網站)(?:维护|維護)|维护中|維護中",
    r"メンテナンス中|점검 ?중|(?:시스템|서비스) 점검|(?:تحت|قيد) الصيانة|đang bảo trì",
)
ERROR = _any(
    r"(?:internal )?server error|(?:application|runtime|database|fatal|unexpected|system|proxy) error",
    r"bad (?:gateway|request)|gateway time-?out|something went wrong|error (?:has )?occurr?ed",
    r"(?:page|404|file) (?:was )?not found|^not found$|page (?:\w+ ){0,5}(?:could not|cannot|can't|couldn't) be found",
    r"page (?:does not|doesn't) exist|error (?:code )?[45]\d\d\b|traceback \(most recent|unhandled exception",
    r"error establishing a|http status [45]\d\d|error page|(?:unable|failed) to load|fehler (?:ist )?aufgetreten",
    r"serverfehler|seite (?:wurde )?nicht gefunden|erreur (?:est survenue|s'est produite|interne)",
    r"page (?:introuvable|non trouvée)|(?:producido|ocurrido|ocurrió) un error|error interno|página no encontrada",
    r"verificato un errore|pagina non trovata|ocorreu um erro|erro interno|página não encontrada|fout opgetreden",
    r"pagina niet gevonden|wystąpił błąd|nie znaleziono strony|ett fel (?:har )?(?:uppst|inträffa)|hata oluştu",
    r"sayfa bulunamadı|terjadi kesalahan|произошла ошибка|ошибка сервера|страница не найдена|сталася помилка",
    r"服务器(?:内部)?错误|页面不存在|系统错误|发生错误|エラーが発生|ページが見つかりません|오류가 발생",
    r"페이지를 찾을 수 없|حدث خطأ|त्रुटि हुई|đã xảy ra lỗi",
)
BARE_ERROR = _any(
    r"(?:error|oops|fehler|erreur|errore|erro|fout|błąd|hata|ошибка|错误|エラー|오류|خطأ|404|50[0234])[!.]*"
)
ERROR_REPLY = _any(
    r'^\s*\{\s*"(?:detail|message)"\s*:\s*"[^"]*"\s*\}\s*$|"(?:success|ok)"\s*:\s*false',
    r'^\s*\{[^{\[]*"(?:errors?|error_?message|fault)"\s*:\s*(?:"[^"]|\{\s*"|\[\s*[{"]|true)',
    r'^\s*\{\s*"status"\s*:\s*"error"|^\s*(?:<\?xml[^>]*>\s*)?<errors?[ >]|<\w+:fault[ >]',
)
NO_RESULTS = _any(
    r"\bno (?:\w+ ){0,2}(?:results?|records?|rows|items?|entries|data|match(?:es)?)\b",
    r"\bno (?:\w+ ){1,3}(?:found|match|to (?:show|display)|available|yet)|there (?:are|were) no\b",
    r"(?<![\d.,])\b0 (?:results?|records?|rows|items?|entries|data|match(?:es)?)\b|\b0 (?:to|-|–) 0 of 0\b",
    r"nothing (?:was )?(?:found|to (?:show|display)|here|match)",
    r"(?:did not|didn't|couldn't|could not) (?:match|return|find) any|(?:list|table) is empty",
    r"you (?:have no|don't have any)|keine (?:\w+ )?(?:ergebnisse|treffer|einträge|daten)",
    r"keine \w+ (?:gefunden|vorhanden)|aucune? (?:résultat|donnée|élément|enregistrement)",
    r"aucune? \w+ (?:trouvé|ne correspond)|sin resultados|no (?:hay|se (?:han )?encontr\w+) \w+",
    r"ningún (?:resultado|dato|registro)|nessun (?:risultato|dato|elemento|record)",
    r"nenhum (?:resultado|registr?o|item)|sem resultados|geen (?:resultaten|gegevens)|brak (?:wyników|danych)",
    r"inga (?:resultat|träffar)|(?:sonuç|kayıt) bulunamadı|tidak ada (?:hasil|data)|không có (?:kết quả|dữ liệu)",
    r"ничего не найдено|нет (?:данных|результатов|записей)|нічого не знайдено|暂无(?:数据|记录)",
    r"没有(?:找到|数据|结果|记录)|查無|无结果|見つかりませんでした|(?:データ|結果)[はが]ありません",
    r"(?:결과|데이터)가 없습니다|لا توجد (?:نتائج|بيانات)|कोई परिणाम नहीं",
)
