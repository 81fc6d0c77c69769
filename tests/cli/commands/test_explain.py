from pathlib import Path


def test_explain(linsep, trained):
    assert "zip=01234" in linsep("explain model --top 1").partition("For [red]")[2]
    assert "Row 3 (line 5) is predicted as 垃圾" in linsep("explain model data.csv --row 3")


def test_chinese_text(linsep):
    spam = [
        "恭喜您中奖请点击链接",
        "免费领取大奖请回复",
        "点击链接免费领取红包",
        "您已中奖请联系客服",
    ]
    ham = ["明天下午一起开会吧", "晚上回家吃饭吗", "明天记得带上文件", "我们下午在公司见面"]
    rows = [f"{text},垃圾\n" for text in spam] + [f"{text},正常\n" for text in ham]
    Path("zh.csv").write_text("内容,类别\n" + "".join(rows), encoding="utf-8")
    linsep("train zh.csv -o model")
    assert "奖" in linsep("explain model --top 4").partition("For 正常")[0]
    Path("new.txt").write_text("免费中奖\n下午开会\n", encoding="utf-8")
    assert linsep("predict model new.txt").split() == ["prediction", "垃圾", "正常"]
