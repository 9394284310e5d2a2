"""planproof"""
