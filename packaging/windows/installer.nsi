; Installs Reguise for one user, with no administrator. build.sh runs this in the folder that holds tree/.
; Stations are kept elsewhere, and neither an upgrade nor the uninstaller touches them.
Target amd64-unicode
!ifdef QUICK
    SetCompress off
!else
    SetCompressor /SOLID lzma
    SetCompressorDictSize 64
!endif
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Reguise"
!define PYTHON "$INSTDIR\python"

Name Reguise
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\Reguise"
InstallDirRegKey HKCU "${LISTING}" InstallLocation
BrandingText "Reguise ${VERSION}"
ShowInstDetails nevershow

!define MUI_ICON tree/python/reguise.ico
!define MUI_UNICON tree/python/reguise.ico
!define MUI_WELCOMEPAGE_TEXT "Reguise recognises members by face or voice, on this computer alone.$\n$\n\
    It is installed for your account only. If you have used it before, your people and settings stay as they are."
!define MUI_FINISHPAGE_RUN "${PYTHON}\pythonw.exe"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-I -m reguise_desktop"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your people and settings stay, for when you install it again."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a library that is in use. Half of an old version must not be left under a new one.
!macro RequireClosed
    ${DoWhile} ${FileExists} "${PYTHON}\python311.dll"
        ClearErrors
        FileOpen $0 "${PYTHON}\python311.dll" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Reguise is running. Close it, and then click Retry." \
            /SD IDCANCEL IDRETRY +2
        Abort "Reguise is running. Nothing was changed."
    ${Loop}
!macroend

; Only our own files, since /D= may name a folder that holds others.
!macro RemoveProgram
    ${If} ${FileExists} "${PYTHON}\reguise.ico"
        RMDir /r "${PYTHON}"
    ${EndIf}
    Delete "$INSTDIR\bin\reguise.exe"
    RMDir "$INSTDIR\bin"
!macroend

!macro ChangePath HOW
    ExecWait '"${PYTHON}\pythonw.exe" -I "${PYTHON}\user_path.py" ${HOW}'
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "Reguise needs Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro RequireClosed
    !insertmacro RemoveProgram
    SetOutPath $INSTDIR
    !include folders.nsh
    !include files.nsh
    WriteUninstaller uninstall.exe
    !insertmacro ChangePath add
    CreateShortcut /NoWorkingDir "$SMPROGRAMS\Reguise.lnk" "${PYTHON}\pythonw.exe" "-I -m reguise_desktop" \
        "${PYTHON}\reguise.ico"
    WriteRegStr HKCU "${LISTING}" DisplayName Reguise
    WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${LISTING}" DisplayIcon "${PYTHON}\reguise.ico"
    WriteRegStr HKCU "${LISTING}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU "${LISTING}" NoModify 1
    WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
    !insertmacro RequireClosed
    !insertmacro ChangePath remove
    !insertmacro RemoveProgram
    Delete "$SMPROGRAMS\Reguise.lnk"
    DeleteRegKey HKCU "${LISTING}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR
SectionEnd
